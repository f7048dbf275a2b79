#include "base/text.h"
#include "profile/own_line.h"
#include "support/results.h"

static const char *optimised(void) {
    static const char *result;
    need_translator();
    return result =
               result ?: simulated("O2.json", "--why -- '%s'", TEST_PROGRAM("naming/own_lines_O2"));
}

static uint64_t count_by(const char *result, const char *key, const char *row, const char *metric) {
    return csv_sum(report_of("--by", key, "--format=csv", result), row, metric);
}

static void assert_adds_up(const char *result) {
    const char *csv = report_of("--by=own-line", "--format=csv", result);
    const char *const metrics[] = {"instructions", "stores", "l1d.misses", "l1i.misses"};
    for (size_t i = 0; i < COUNT_OF(metrics); i++)
        assert_int_equal(csv_sum(csv, "", metrics[i]), total_in(result, metrics[i]));
}

TEST(libraries_are_told_from_projects_by_their_paths) {
    assert_true(path_is_library_source("/usr/include/c++/12/bits/stl_tree.h"));
    assert_true(path_is_library_source("/opt/gcc/include/c++/14/vector"));
    assert_true(path_is_library_source("/rustc/5980761/library/core/src/cmp.rs"));
    assert_true(path_is_library_source("/home/a/.cargo/registry/src/x/rand-0.8.5/src/lib.rs"));
    assert_false(path_is_library_source("/usr/src/app/include/orders.h"));
    assert_false(path_is_library_source("/home/a/book/include/orders.h"));
}

TEST(inlined_library_code_is_charged_to_the_line_that_calls_it) {
    const char *result = optimised();
    assert_adds_up(result);
    assert_int_equal(count_by(result, "line", "own_lines.h:28,", "stores"), 0);
    assert_true(count_by(result, "own-line", "own_lines.h:28,", "instructions") >= 2 * 20000);
    const char *listing = unwrapped(report_of("--annotate", "--sort=instructions", result));
    assert_contains(listing, "15 found += book.lower_bound");
    assert_contains(listing, "28 counters[which].fetch_add(1);");
    assert_null(strstr(listing, "atomic_base.h"));
}

TEST(findings_name_own_lines_and_threads) {
    const char *text = unwrapped(report_of(optimised()));
    assert_contains(text, "thread 1 (matcher) writes offset 0 at own_lines.h:28");
    assert_contains(text, "thread 2 (auditor) writes offset 8 at own_lines.h:28");
    assert_contains(text, "own_lines.h:28, in std::__atomic_base::fetch_add (20,000 times)");
    const char *threads = report_of("--by=thread", optimised());
    assert_contains(threads, "thread 0 of process 0\n");
    assert_contains(threads, "thread 2 of process 0: auditor\n");
    assert_contains(report_of("--format=csv", optimised()), "lambda at own_lines.h:25");
}

TEST(own_says_which_sources_are_the_users) {
    const char *csv = report_of("--by=own-line", "--format=csv", "--own=own_lines.h", optimised());
    assert_contains(csv, "own_lines.h:28,");
    csv = report_of("--by=own-line", "--format=csv", "--own=/", optimised());
    assert_null(strstr(csv, "own_lines.h:28,"));
    struct run run = cachecheck("report", "--own=no/such/folder", optimised());
    assert_status(run, 125);
    assert_contains(unwrapped(run.err), "no source that ran is in 'no/such/folder'");
}

TEST(call_stacks_divide_a_library_function_among_its_callers) {
    need_translator();
    const char *result = simulated("O0.json", "-g -- '%s'", TEST_PROGRAM("naming/own_lines_O0"));
    assert_adds_up(result);
    // Each line of the blocks is cold. The calls miss a few times more, on code's data and the
    // stack.
    assert_in_range(count_by(result, "own-line", "own_lines.h:20,", "l1d.misses"), 256, 256 + 16);
    assert_in_range(count_by(result, "own-line", "own_lines.h:21,", "l1d.misses"), 768, 768 + 16);
    assert_contains(report_of("--format=csv", result), "\nlambda at own_lines.h:25,");
}

TEST(a_gate_on_a_function_counts_what_was_inlined_into_it) {
    const char *result = optimised();
    char *expected =
        string_format("loads in look_up went from %s to",
                      text_count(count_by(result, "function", "look_up(", "loads")).text);
    struct run run = cachecheck("diff", "--fail=loads@look_up>0%", result, result);
    assert_contains(unwrapped(checked_output(run)), expected);
    free(expected);
    checked_output(cachecheck("diff", "--fail=loads @ std::map::lower_bound > 0%", result, result));
    run = cachecheck("diff", "--fail=loads@look_down>0%", result, result);
    assert_status(run, 125);
    assert_contains(run.err, "no function 'look_down' ran in either result");
}

static const char *built(const char *result, const char *above, int stores) {
    char *text = string_format("%svolatile int a, b;\n"
                               "void steady(void) { for (int i = 0; i < 500; i++)\n"
                               "    a = 1;\n"
                               "}\n"
                               "void growing(void) { for (int i = 0; i < %d; i++)\n"
                               "    b = 2;\n"
                               "}\n"
                               "int main(void) { steady(); growing(); }\n",
                               above, stores);
    const char *source = scratch_file("moved.c", text);
    free(text);
    checked_output(run_shell("cc -g -o '%s' '%s'", scratch_path("moved"), source));
    return simulated(result, "-- ./moved");
}

TEST(diff_follows_moved_lines_and_gates_each_function) {
    need_translator();
    if (!is_installed("cc"))
        skip_because("there is no cc");
    const char *old = built("old.json", "", 100), *new = built("new.json", "\n\n\n", 130);
    const char *csv =
        checked_output(cachecheck("diff", "--by=line", "--sort=stores", "--format=csv", old, new));
    assert_contains(csv, "\nmoved.c:6,500,500,0\n");
    assert_contains(csv, "\nmoved.c:9,100,130,30\n");
    assert_null(strstr(csv, "(old)"));
    // Each further turn stores b and i.
    struct run run = cachecheck("diff", "--fail=stores@growing>5%", "--floor=59", old, new);
    assert_status(run, 1);
    checked_output(cachecheck("diff", "--fail=stores@growing>5%", "--floor=60", old, new));
    checked_output(cachecheck("diff", "--fail=stores@steady>0%", old, new));
}

TEST(one_of_a_thing_is_singular) {
    scratch_file("one.lackey", " L 0,1\n");
    assert_contains(report_of(simulated("one.json", "--trace one.lackey")), " 1 load, 0 stores");
}
