// What other programs read: callgrind, folded stacks, gecko, HTML and CSV.
#include "support/results.h"

#include <jansson.h>

static const char *grid_result(void) {
    static const char *path;
    if (!path)
        path = simulated("grid.json", "--why -g %s", TEST_PROGRAM("naming/grid"));
    return path;
}

static void assert_annotate_shows(const char *options, const char *metric, const char *function,
                                  uint64_t least, uint64_t most) {
    struct run run = run_shell("callgrind_annotate --auto=no --threshold=100 --show=%1$s "
                               "--sort=%1$s %2$s '%3$s' | grep -F '%4$s' | tr -d ,",
                               metric, options, scratch_path("callgrind.out"), function);
    assert_string_equal(run.err, "");
    assert_in_range(strtoull(run.out, NULL, 10), least, most);
}

TEST(callgrind_annotate_shows_our_totals_and_calls) {
    if (!is_installed("callgrind_annotate"))
        skip_because("callgrind_annotate is not installed");
    report_of("--format=callgrind", "-o", scratch_path("callgrind.out"), grid_result());
    uint64_t misses = total_in(grid_result(), "l1d.misses");
    assert_annotate_shows("", "l1d.misses", "PROGRAM TOTALS", misses, misses);
    assert_annotate_shows("", "loads", "grid.c:walk", 3 * 65536, 3 * 65536 + 20);
    assert_annotate_shows("--inclusive=yes", "loads", "grid.c:once", 65536, 65536 + 20);
}

TEST(folded_stacks_add_up) {
    const char *folded = report_of("--format=folded", grid_result());
    assert_contains(folded, ";main;once;walk 655");
    assert_contains(folded, ";main;recurse;recurse;walk 655");
    uint64_t sum = 0;
    for (const char *end = folded; (end = strchr(end, '\n')); end++)
        sum += strtoull(memrchr(folded, ' ', (size_t)(end - folded)), NULL, 10);
    assert_int_equal(sum, total_in(grid_result(), "l1d.misses"));
}

TEST(gecko_has_a_sample_for_every_ten_misses) {
    json_t *json = json_loads(report_of("--format=gecko", grid_result()), 0, NULL);
    json_t *samples, *stacks, *frames;
    const char *name;
    assert_int_equal(json_unpack(json, "{s[{ss s{so} s{so} s{so}}]}", "threads", "name", &name,
                                 "samples", "data", &samples, "stackTable", "data", &stacks,
                                 "frameTable", "data", &frames),
                     0);
    assert_string_equal(name, "simulated l1d.misses, 10 to a sample");
    assert_int_equal(json_array_size(samples), total_in(grid_result(), "l1d.misses") / 10);
    assert_true(json_array_size(stacks) > 0);
    for (size_t i = 0; i < json_array_size(stacks); i++) {
        const json_t *prefix = json_array_get(json_array_get(stacks, i), 0);
        const json_t *frame = json_array_get(json_array_get(stacks, i), 1);
        assert_true(json_is_null(prefix) || (size_t)json_integer_value(prefix) < i);
        assert_true((size_t)json_integer_value(frame) < json_array_size(frames));
    }
    json_decref(json);
}

TEST(the_page_has_every_part_and_loads_nothing) {
    report_of("-o", scratch_path("page.html"), grid_result());
    const char *page = file_content(scratch_path("page.html"));
    const char *const parts[] = {"<b>Conflicts:</b>",         "<h2>By function",  "<h2>By data",
                                 "<div class=sets>",          "<div class=flame", ">recurse</div>",
                                 "return grid[row][column];", "</html>"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        assert_contains(page, parts[i]);
    assert_contains(page, is_installed("gnuplot") ? "<svg" : "gnuplot is not installed");
    const char *const loaders[] = {"<script", " src=", "url(http", "@import"};
    for (size_t i = 0; i < COUNT_OF(loaders); i++)
        assert_null(strstr(page, loaders[i]));
}

static void assert_only_text(const char *output) {
    assert_null(strchr(output, '\033'));
    json_t *utf8 = json_string(output);
    assert_non_null(utf8);
    json_decref(utf8);
    assert_null(strstr(output, "uid="));
}

TEST(awkward_names_stay_text_everywhere) {
    const char *path = simulated("awkward.json", "--why -g %s \"$(printf '<script>\\033\\377')\"",
                                 TEST_PROGRAM("naming/awkward"));
    assert_only_text(file_content(path));
    const char *const forms[] = {"--by=function",      "--by=line",       "--by=data",
                                 "--annotate",         "--top=5",         "--format=csv",
                                 "--format=callgrind", "--format=folded", "--format=gecko"};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        const char *output = report_of(forms[i], path);
        assert_only_text(output);
        assert_contains(output, "<scr");
    }
    assert_only_text(checked_output(cachecheck("diff", grid_result(), path)));
    assert_contains(report_of("--format=csv", "--by=line", path),
                    "\n\"'=file<script>a,b;'c' \"\"q\"\" `id` \\x1b[31m\\xff.c:");
    assert_contains(report_of("--format=folded", path), ";main;=fun<script>a,b:'c' `id`");
    const char *page = report_of("--format=html", path);
    assert_only_text(page);
    assert_contains(page, "=var&#60;script&#62;");
    assert_null(strstr(page, "<script"));
}
