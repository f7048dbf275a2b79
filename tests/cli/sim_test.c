#include "support/results.h"

TEST(the_program_keeps_its_options_output_and_status) {
    need_translator();
    struct run run = cachecheck("sim", "--machine", "generic", "sh", "-c", "echo $0; exit 3", "-q");
    assert_status(run, 3);
    assert_string_equal(run.out, "-q\n");
    assert_contains(run.err, "l1d.misses");
    assert_fits_80_columns(run.err);
}

TEST(a_killed_program_leaves_its_result) {
    need_translator();
    const char *path = scratch_path("killed.json");
    struct run run = cachecheck("sim", "-q", "-o", path, "--", "sh", "-c", "kill -TERM $$");
    assert_status(run, 128 + 15);
    assert_contains(file_content(path), "\"exit\": 143");
    assert_true(total_in(path, "instructions") > 0);
}

TEST(a_program_that_cannot_start_keeps_the_old_result) {
    need_translator();
    const char *path = scratch_file("old.json", "old");
    struct run missing = cachecheck("sim", "-q", "-o", path, "--", "/nonexistent");
    assert_status(missing, 127);
    struct run plain_file = cachecheck("sim", "-q", "-o", path, "--", path);
    assert_status(plain_file, 126);
    assert_string_equal(file_content(path), "old");
}

TEST(an_unwritable_result_is_found_before_the_program_runs) {
    struct run run = cachecheck("sim", "-o", scratch_path("no/result.json"), "--", "echo", "ran");
    assert_status(run, 125);
    assert_string_equal(run.out, "");
    assert_contains(run.err, "cannot write");
}

TEST(a_failed_save_still_shows_the_report) {
    const char *trace = scratch_file("t.lackey", " L 10,1\n");
    struct run run = cachecheck("sim", "--trace", trace, "-o", "/dev/full");
    assert_status(run, 125);
    assert_contains(run.err, "1 load,");
    assert_contains(run.err, "No space left");
}

TEST(the_program_sees_no_file_or_descriptor_of_ours) {
    need_translator();
    const char *look = "sh -c 'ls -A; ls /proc/$$/fd; grep -E ^SigIgn /proc/$$/status'";
    struct run native = run_shell("mkdir '%1$s' && cd '%1$s' && %2$s", scratch_path("empty"), look);
    struct run traced = run_shell("cd '%s' && \"$CACHECHECK\" sim -q -o result.json -- %s",
                                  scratch_path("empty"), look);
    assert_status(traced, 0);
    assert_string_equal(traced.out, native.out);
}

// Tests start through posix_spawn, which leaves the C library's own two signals ignored as well.
TEST(the_program_inherits_ignored_signals_under_each_command) {
    need_translator();
    const char *commands[] = {"sim", "run", "count", "sweep --vary l1d.size=4K,8K"};
    const char *ignore = "env --ignore-signal=INT,PIPE,CHLD,USR1";
    const char *look = "grep ^SigIgn /proc/self/status";
    const char *native = checked_output(run_shell("%s %s", ignore, look));
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        struct run run = run_shell("%s \"$CACHECHECK\" %s -q -- %s", ignore, commands[i], look);
        assert_string_equal(checked_output(run), native);
    }
}

// Reads at 0, 0x1000 and 0 again share a set of a direct-mapped 4K cache, so all three miss.
TEST(machine_options_apply_in_order) {
    scratch_file("three.lackey", " L 0,1\n L 1000,1\n L 0,1\n");
    const char *ours = simulated("a.json", "--set l1d.size=4K,l1d.ways=1 --trace three.lackey");
    assert_int_equal(total_in(ours, "l1d.misses"), 3);
    const char *mixed = simulated("b.json", "--D1=4096,1,64 --set l1d.ways=2 --trace three.lackey");
    assert_int_equal(total_in(mixed, "l1d.misses"), 2);
}

TEST(a_fixed_layout_keeps_the_stack_in_place) {
    need_translator();
    const char *show = "\"$CACHECHECK\" sim -q --fixed-layout -- cut -d ' ' -f 28 /proc/self/stat";
    if (run_shell("setarch -R true").status != 0)
        skip_because("address randomisation cannot be turned off here");
    const char *plain = checked_output(run_shell("%s", show));
    assert_true(strtoull(plain, NULL, 10) > 0);
    const int sizes[] = {1, 9, 2500};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        assert_string_equal(run_shell("A=%0*d %s", sizes[i], 0, show).out, plain);
        assert_string_equal(run_shell("A=%0*d B= %s", sizes[i], 0, show).out, plain);
    }
}
