#include "support/results.h"

#include <stdio.h>

// A result in which `lines` reads each miss once.
static const char *misses(const char *name, int lines, const char *options) {
    FILE *trace = fopen(scratch_path("reads.lackey"), "w");
    assert_non_null(trace);
    for (int i = 0; i < lines; i++)
        fprintf(trace, " L %x,1\n", 64 * i);
    fclose(trace);
    return simulated(name, "%s --trace reads.lackey", options);
}

TEST(a_gate_fails_only_above_its_limit) {
    const char *old = misses("old.json", 1000, ""), *new = misses("new.json", 1001, "");
    const struct {
        const char *gate;
        int status;
    } cases[] = {
        {"l1d.misses>0.1%", 0},
        {"l1d.misses>0.099%", 1},
        {"l1d.misses>0%", 1},
        {"L1D.Misses > 0,1 %", 0},
        {"stores>0%", 0},
        {"l1d.misses>2", 125},
        {"l1d.misses>-1%", 125},
        {"l1d.misses>nan%", 125},
        {"l1d.mises>2%", 125},
        {"l1d.conflict>2%", 125},
        {"loads>1%,stores>1%", 125},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct run run = cachecheck("diff", "--fail", cases[i].gate, old, new);
        assert_status(run, cases[i].status);
    }
    struct run fall = cachecheck("diff", "--fail", "l1d.misses>0%", new, old);
    assert_status(fall, 0);
    struct run both = cachecheck("diff", "--fail=loads>0%", "--fail=loads>50%", old, new);
    assert_status(both, 1);
    assert_contains(both.out, "FAILED: loads went from 1,000 to 1,001 (+0.10%)");
}

TEST(a_quiet_gate_speaks_only_when_it_fails) {
    const char *old = misses("old.json", 10, ""), *new = misses("new.json", 11, "");
    struct run run = cachecheck("diff", "-q", "--fail=loads>1%", "--fail=stores>1%", old, new);
    assert_status(run, 1);
    assert_string_equal(run.out, "");
    assert_contains(run.err, "FAILED: loads");
    assert_null(strstr(run.err, "stores"));
}

TEST(any_rise_from_zero_fails) {
    scratch_file("store.lackey", " S 0,1\n");
    const char *new = simulated("store.json", "--trace store.lackey");
    struct run run = cachecheck("diff", "--fail=stores>1000%", misses("old.json", 1, ""), new);
    assert_status(run, 1);
}

TEST(different_machines_are_refused_by_name) {
    const char *old = misses("old.json", 1, "");
    struct run run = cachecheck("diff", old, misses("new.json", 1, "--set l2.ways=8"));
    assert_status(run, 125);
    assert_contains(run.err, "l2.ways is 16, then 8");
    old = misses("old.json", 1, "--set l2.size=0");
    checked_output(cachecheck("diff", old, misses("new.json", 1, "--set l2.ways=8,l2.size=0")));
}

TEST(an_incomplete_run_cannot_pass_a_gate) {
    const char *old = misses("old.json", 10, ""), *cut = scratch_path("cut.json");
    checked_output(
        run_shell("sed 's/\"complete\": true/\"complete\": false/' '%s' >'%s'", old, cut));
    struct run run = cachecheck("diff", "--fail=loads>1%", old, cut);
    assert_status(run, 125);
    assert_contains(run.err, "incomplete");
}

// By rows, one access in 8 misses; by columns, at this size, every one.
TEST(changes_are_shown_by_function_line_and_data) {
    const char *old = simulated("rows.json", "--why %s rows 256", WORKLOAD("rows_columns"));
    const char *new = simulated("columns.json", "--why %s columns 256", WORKLOAD("rows_columns"));
    const char *text = checked_output(cachecheck("diff", old, new));
    assert_fits_80_columns(text);
    assert_contains(text, "l1d.misses by line");
    assert_contains(text, "l1d.misses by data");
    const char *csv = checked_output(cachecheck("diff", "--format=csv", old, new));
    assert_contains(csv, "name,old,new,change\nsum_columns,0,");
    assert_in_range(csv_sum(csv, "sum_rows,", "old"), 8192 - 10, 8192 + 10);
    assert_int_equal(csv_sum(csv, "", "new"), total_in(new, "l1d.misses"));
}

// The same program, with everything one line further down. Each block is 4,096 lines long.
TEST(a_heap_block_is_followed_to_its_new_line) {
    const char *old = simulated("here.json", "--why %s", TEST_PROGRAM("naming/wrapped"));
    checked_output(
        run_shell("cd '%s' && (echo; cat '%s') >wrapped.cpp && c++ -g -o moved wrapped.cpp",
                  scratch_path(""), SOURCE_DIR "/tests/programs/naming/wrapped.cpp"));
    const char *new = simulated("moved.json", "--why ./moved");
    const char *csv = checked_output(cachecheck("diff", "--format=csv", "--by=data", old, new));
    assert_null(strstr(csv, "wrapped.cpp:20,"));
    assert_in_range(csv_sum(csv, "wrapped.cpp:27,", "old"), 4096 - 20, 4096 + 20);
}

TEST(a_gate_warns_of_threads_but_not_of_child_processes) {
    const char *threads = simulated("threads.json", "%s 8 100", WORKLOAD("false_sharing"));
    const char *children = simulated("children.json", "sh -c '/bin/true | /bin/true; /bin/true'");
    const char *alone = misses("alone.json", 1, ""), *gate = "--fail=loads>0%";
    struct run run = cachecheck("diff", gate, threads, threads);
    assert_status(run, 0);
    assert_contains(run.err, "threads ran together in both results");
    assert_contains(run.err, "by chance");
    run = cachecheck("diff", "-q", gate, alone, threads);
    assert_status(run, 1);
    assert_contains(run.err, threads);
    assert_null(strstr(run.err, alone));
    const struct run silent[] = {cachecheck("diff", threads, threads),
                                 cachecheck("diff", gate, children, children),
                                 cachecheck("diff", gate, alone, alone)};
    for (size_t i = 0; i < COUNT_OF(silent); i++) {
        assert_status(silent[i], 0);
        assert_string_equal(silent[i].err, "");
    }
}
