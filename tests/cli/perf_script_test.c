// `cachecheck report` on the forms of `perf script` output. The layouts are those of the format
// strings in perf's builtin-script.c.
#include "base/memory.h"
#include "profile/counts.h"
#include "support/results.h"

#include <stdio.h>
#include <string.h>

#define HEADING "sum  4711  100.000001:       1000 cycles:u: "
#define PLACE "     55d000001234 walk+0x34 (/gone/sum)\n"

static const char *csv_of(const char *text, const char *key) {
    return report_of("--format", "csv", "--by", key, scratch_file("perf.txt", text));
}

static const char *folded(const char *text) {
    return report_of("--format", "folded", scratch_file("perf.txt", text));
}

static void assert_refused(const char *text, const char *message) {
    struct run run = cachecheck("report", scratch_file("perf.txt", text));
    assert_status(run, 125);
    assert_contains(run.err, message);
}

TEST(any_field_before_the_place_may_be_absent) {
    static const char *const forms[][2] = {
        {"             sum  4711 [003]  100.000001:       1000 cycles:u: ", "cycles:u"},
        {"  Web Content 12  4711/4712  100.000001999: cycles: ", "cycles"},
        {"    tmux: server  4711 cycles: ", "cycles"},
        {"         v1.2: x  4711  U      100.000001:       1000     cpu/cycles/P: ",
         "cpu/cycles/P"},
        {"              dd    -1 [000]  100.000001: raw 0x8d1: ", "raw 0x8d1"},
        {"             cc1  4711 2026-01-02 03:04:05.000001  100.000001: cycles: ", "cycles"},
        {"              #1  4711  100.000001:          1 mem:0x4040:w: ", "mem:0x4040:w"},
        {"      1000 cycles: ", "cycles"},
        {"cycles: ", "cycles"},
        {"             sum  4711  100.000001:       1000 ", "unknown"},
        {"             sum       1000 ", "unknown"},
        {"", "unknown"},
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        char text[512], expected[128];
        snprintf(text, sizeof text, "%s" PLACE "%s" PLACE, forms[i][0], forms[i][0]);
        snprintf(expected, sizeof expected, "name,module,file,samples.%s\nwalk,/gone/sum,,2\n",
                 forms[i][1]);
        assert_string_equal(csv_of(text, "function"), expected);
    }
}

TEST(a_place_is_found_among_the_other_fields) {
    static const char *const tails[] = {
        "     55d000001234 add\n",
        "     55d000001234 add ilen: 3 insn: 48 01 c8\n",
        "55d000001234 add (/gone/sum)\n",
        "           401234 add+0x34 (/gone/sum) ABI:2    AX:0x21                0 N/A 4K\n",
        "    7ffc00000010     55d000001234 add+0x34 (/gone/sum)\n",
        "    7ffc00000010 table+0x10 (/gone/sum)     55d000001234 add+0x34 (/gone/sum)\n",
        "    7ffc00000010 [unknown]     55d000001234 add\n",
        "              43     55d000001234 add\n",
        ("    7ffc00000010        68100142 L1 hit|SNP None|TLB L1 or L2 hit|LCK No              43"
         "           401234 add (/gone/sum)\n"),
    };
    for (size_t i = 0; i < COUNT_OF(tails); i++) {
        char text[512];
        snprintf(text, sizeof text, HEADING "%s", tails[i]);
        assert_string_equal(folded(text), "add 1\n");
    }
}

TEST(names_keep_their_spaces_and_parentheses) {
    const char *text = HEADING
        "\n"
        "\tffffffff81000010 clear_page+0x7 ([kernel.kallsyms])\n"
        "\t    7f0000000010 JS:*sort (/app/a.js:3) x (/tmp/perf-7.map)\n"
        "\t    7f0000000020 Lapp/Main;::run (/tmp/perf-7.map)\n"
        "\t            1234 (anonymous namespace)::f(int, char (*) [3]) const+0x4 (/my (old) "
        "dir/a b (deleted))\n"
        "\t               0 [unknown] ([unknown])\n\n";
    assert_string_equal(folded(text), "[unknown];(anonymous namespace)::f(int, char (*) [3]) const;"
                                      "Lapp/Main:::run;JS:*sort (/app/a.js:3) x;clear_page 1\n");
    assert_contains(csv_of(HEADING " 401234 f+0x4 (/my (old) dir/a b (deleted))\n", "function"),
                    "f,/my (old) dir/a b,,1\n");
}

TEST(a_stack_may_lack_its_tabs_its_heading_or_its_blank_line) {
    static const char *const texts[] = {
        "\n\t            1234 walk\n\t            1100 main\n\n\n\t            1234 walk\n"
        "\t            1100 main\n",
        "sum 7 cycles:\n1234 walk (/gone/sum)\n1100 main (/gone/sum)\n\n"
        "sum 7 cycles:\n    1234 walk (/gone/sum)\n    1100 main (/gone/sum)\n",
        "\xef\xbb\xbf" HEADING
        "\r\n\t 1234 walk (/gone/sum)\r\n\t 1100 main (/gone/sum)\r\n" HEADING
        "\r\n\t 1234 walk (/gone/sum)\r\n\t 1100 main (/gone/sum)\r\n ABI:2    AX:0x21 \r\n",
        HEADING "\r\t 1234 walk\r\t 1100 main\r\r" HEADING "\r\t 1234 walk\r\t 1100 main\r",
        "my sum\n\t            1234 walk\n\t            1100 main\n\n"
        "my sum\n\t            1234 walk\n\t            1100 main\n\n",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_string_equal(folded(texts[i]), "main;walk 2\n");
}

TEST(inlined_frames_and_source_lines_belong_to_their_function) {
    const char *text = HEADING "\n\t            1234 at+0x34\n  grid.h:5 (inlined)\n"
                               "\t            1234 walk+0x34 (/gone/sum)\n  sum.c:9\n"
                               "\t            1100 main+0x10 (/gone/sum)\n  ??:0\n\n" HEADING PLACE
                               "  sum.c:11 (discriminator 2)\n";
    assert_int_equal(csv_sum(csv_of(text, "function"), "walk", "samples.cycles:u"), 2);
    assert_int_equal(csv_sum(csv_of(text, "inlined"), "at", "samples.cycles:u"), 1);
    assert_int_equal(csv_sum(csv_of(text, "line"), "grid.h:5", "samples.cycles:u"), 1);
    assert_int_equal(csv_sum(csv_of(text, "line"), "sum.c:11", "samples.cycles:u"), 1);
}

TEST(samples_without_a_place_count_and_records_do_not) {
    const char *text =
        "# ========\n# cmdline : /usr/bin/perf record -g -- ./sum rows\n# ========\n#\n"
        "sum 4711 99.000000: PERF_RECORD_COMM exec: sum:4711/4711\n" HEADING "\n\n"
        "sum 4711 100.000002: PERF_RECORD_LOST lost 12\n"
        "PERF_RECORD_FINISHED_ROUND\n"
        "sum 4711 [000] 100.000003: sched:sched_switch: prev_pid=4711 ==> next 12 idle (/x)y\n"
        "sum 4711 [000] 100.000004: probe:write: text=one\ntwo\n\n"
        "\t            1234 walk+0x34 (/gone/sum)\n\n";
    const char *csv = csv_of(text, "function");
    assert_int_equal(csv_sum(csv, "[unknown]", "samples.cycles:u"), 1);
    assert_int_equal(csv_sum(csv, "[unknown]", "samples.sched:sched_switch"), 1);
    assert_int_equal(csv_sum(csv, "walk", "samples.probe:write"), 1);
    const char *report = report_of(scratch_path("perf.txt"));
    assert_fits_80_columns(report);
    assert_contains(report, "Measured ./sum rows\n");
    assert_contains(unwrapped(report), "lost 12 records");
}

TEST(events_past_the_room_for_them_are_added_up) {
    enum {
        EVENTS = MAX_SAMPLED_EVENTS + 3
    };
    FILE *file = fopen(scratch_path("many.txt"), "we");
    assert_non_null(file);
    for (int event = 1; event <= EVENTS; event++) // r1 has one sample, r2 two, and so on
        for (int i = 0; i < event; i++)
            fprintf(file, "sum 4711 100.000001: r%d: " PLACE, event);
    fclose(file);
    struct run run = cachecheck("report", "--format", "csv", scratch_path("many.txt"));
    assert_contains(run.err, "the 4 events with the fewest samples");
    assert_int_equal(csv_sum(run.out, "walk", "samples.others"), 1 + 2 + 3 + 4);
    assert_int_equal(csv_sum(run.out, "walk", "samples.r5"), 5);
    run = cachecheck("report", "--format", "csv", "--sort", "samples.r2", scratch_path("many.txt"));
    assert_int_equal(csv_sum(run.out, "walk", "samples.r2"), 2);
    assert_int_equal(csv_sum(run.out, "walk", "samples.others"), 1 + 3 + 4 + 5);
}

TEST(a_file_on_this_machine_adds_lines_if_its_functions_are_in_place) {
    const char *program = WORKLOAD("stride");
    uint64_t start = strtoull(run_shell("nm %s | grep ' T main$'", program).out, NULL, 16);
    if (!start)
        skip_because("nm is not installed");
    for (int moved = 0; moved <= 16; moved += 16) {
        char *text = string_format(HEADING " %16llx main+0x0 (%s)\n",
                                   0x55d000000000ull + start + (unsigned)moved, program);
        assert_int_equal(
            csv_sum(csv_of(text, "line"), moved ? "main" : "stride.c:", "samples.cycles:u"), 1);
        free(text);
    }
}

TEST(samples_go_to_their_threads) {
    const char *csv = csv_of(HEADING PLACE "a pool 4711/4712 1.000000: cycles:u: " PLACE, "thread");
    assert_int_equal(csv_sum(csv, "sum 4711", "samples.cycles:u"), 1);
    assert_int_equal(csv_sum(csv, "a pool 4712", "samples.cycles:u"), 1);
}

TEST(a_long_text_is_read_from_a_pipe) {
    const char *path = scratch_file("perf.txt", HEADING PLACE);
    struct run run =
        run_shell("yes \"$(cat %s)\" | head -n 50000 | $CACHECHECK report --format folded -", path);
    assert_string_equal(run.out, "walk 50000\n");
}

TEST(every_export_has_the_samples) {
    const char *path = scratch_file("perf.txt", HEADING PLACE);
    static const char *const formats[] = {"text", "html", "callgrind", "gecko"};
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        assert_contains(report_of("--format", formats[i], path), "walk");
}

TEST(a_line_that_is_not_understood_is_refused) {
    assert_refused(HEADING PLACE "a stray line\n" HEADING PLACE, "perf.txt:2: this is no sample");
    assert_refused(HEADING PLACE "12 apples\n", "perf.txt:2: this is no sample");
    assert_refused(HEADING PLACE "error code:12\n", "perf.txt:2: this is no sample");
    assert_refused("Results\n\n" HEADING PLACE, "perf.txt:1: this is no sample");
    assert_refused(HEADING PLACE "\n\t 1100 main (/gone/sum)\n", "perf.txt:3: this line of a call");
    assert_refused("# captured on : today\n", "no samples");
    assert_refused("PERFILE2", "perf's own recording");
}

TEST(the_text_of_this_machines_perf_has_all_its_samples) {
    const char *data = scratch_path("perf.data");
    if (!is_installed("perf") ||
        run_shell("perf record -q -g -d -e page-faults:u -c 1 -o %s true", data).status != 0)
        skip_because("perf cannot record here");
    struct run counted = run_shell("perf script -i %s -G -F tid | wc -l", data);
    struct run run =
        run_shell("perf script -i %s --header -F +addr | $CACHECHECK report --format csv -", data);
    assert_status(run, 0);
    assert_int_equal(csv_sum(run.out, "", "samples.page-faults:u"),
                     strtoull(counted.out, NULL, 10));
}
