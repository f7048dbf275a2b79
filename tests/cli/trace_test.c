#include "support/workloads.h"

#include <stdio.h>
#include <sys/stat.h>

#define SUM WORKLOAD_PATH("rows_columns")
#define SIM "$CACHECHECK sim -q --machine generic "

// Runs a line of shell in the scratch folder, and expects it to succeed.
static struct run succeed(const char *line) {
    struct run run = run_shell("cd %s && %s", scratch_path("."), line);
    assert_status(run, 0);
    return run;
}

static uint64_t total(const char *name, const char *metric) {
    return saved_total(scratch_path(name), metric);
}

static void assert_replay_is_live(const char *both, const char *analysis, const char *command) {
    char *line = string_format("$CACHECHECK trace --fixed-layout %s -o t -- %s && " SIM
                               "--fixed-layout %s %s -o live -- %s"
                               " && " SIM "%s -o replayed --trace t && cmp live replayed",
                               both, command, both, analysis, command, analysis);
    succeed(line);
    free(line);
}

TEST(a_replay_gives_the_live_result_in_two_bytes_an_access) {
    need_translator();
    static const char *const commands[] = {SUM " rows 500", SUM " columns 500",
                                           WORKLOAD_PATH("matrix_multiply") " ijk 64"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        assert_replay_is_live("", "", commands[i]);
        struct stat file;
        assert_int_equal(stat(scratch_path("t"), &file), 0);
        assert_in_range(file.st_size, 1, 2 * (total("live", "loads") + total("live", "stores")));
    }
}

TEST(a_replay_has_the_objects_calls_and_region_too) {
    need_translator();
    assert_replay_is_live("", "--why -g", SUM " columns 100");
    assert_replay_is_live("--in sum_columns", "", SUM " columns 100");
    assert_int_equal(total("replayed", "loads"), 100 * 100 + RETURN_LOADS);
}

TEST(text_formats_carry_the_same_references) {
    need_translator();
    succeed("$CACHECHECK trace -o t -- " SUM " columns 100 && " SIM "-o native --trace t && "
            "for format in lackey xdin din; do "
            "$CACHECHECK trace --format $format -o - --trace t | gzip | " SIM
            "-o $format --trace - || exit 1; done");
    static const char *const metrics[] = {"instructions", "loads",      "stores",
                                          "l1d.misses",   "l1i.misses", "dtlb.misses"};
    for (size_t i = 0; i < COUNT_OF(metrics); i++) {
        assert_int_equal(total("lackey", metrics[i]), total("native", metrics[i]));
        assert_int_equal(total("xdin", metrics[i]), total("native", metrics[i]));
        if (i < 3) // din has no sizes, and so no splits
            assert_int_equal(total("din", metrics[i]), total("native", metrics[i]));
    }
}

// Cachegrind counts an access that spans lines as one miss at most. Each further line can
// therefore make a difference of one.
TEST(a_lackey_trace_gives_cachegrind_s_misses) {
    if (!is_installed("valgrind"))
        skip_because("valgrind is not installed");
    struct run run = succeed(
        "export VALGRIND_OPTS=--sim-hints=fallback-llsc && "
        "valgrind --tool=lackey --trace-mem=yes --log-file=t " SUM " columns 128 >/dev/null && "
        "valgrind --tool=cachegrind --cache-sim=yes --D1=32768,8,64 --LL=33554432,16,64 "
        "--cachegrind-out-file=out " SUM " columns 128 >/dev/null && " SIM "-o ours --trace t && "
        "awk '/^summary:/ { print $2, $6 + $9 }' out");
    char *rest;
    uint64_t instructions = strtoull(run.out, &rest, 10), misses = strtoull(rest, NULL, 10);
    uint64_t further =
        total("ours", "l1d.accesses") - total("ours", "loads") - total("ours", "stores");
    assert_int_equal(total("ours", "instructions"), instructions);
    assert_in_range(total("ours", "l1d.misses"), misses - further, misses + further);
    assert_true(misses > 128 * 128 && further < misses / 50);
}

TEST(dinero_s_cache_controls_are_honoured) {
    scratch_file("t", "w 0 4\nc 0 0\nr 0 4\nw 0 4\nv 0 40\nr 0 4\n");
    succeed(SIM "-o result --trace t");
    assert_int_equal(total("result", "l1d.writebacks"), 1);
    assert_int_equal(total("result", "l1d.misses"), 2);
}

TEST(a_rebuilt_program_is_not_misnamed) {
    need_translator();
    struct run run = succeed("cp " SUM " p && $CACHECHECK trace -o t -- ./p rows 10 && "
                             "cp " WORKLOAD_PATH("stride") " p && $CACHECHECK sim --trace t");
    assert_contains(run.err, "has changed");
    assert_null(strstr(run.err, "sum_strided"));
}

TEST(failures_leave_the_old_trace_alone) {
    const char *old = scratch_file("old", "old"), *bad = scratch_file("bad", " L 10,4\n L zz,4\n");
    struct run run = cachecheck("trace", "-o", old, "--trace", bad);
    assert_status(run, 125);
    assert_contains(run.err, "bad:2:");
    assert_string_equal(file_content(old), "old");
    const char *own = scratch_file("own", " L 10,8\n");
    run = cachecheck("trace", "--format", "din", "-o", own, "--trace", own);
    assert_status(run, 125);
    run = cachecheck("sweep", "--curve", "--csv", own, "--trace", own);
    assert_status(run, 125);
    assert_string_equal(file_content(own), " L 10,8\n");
    run = cachecheck("trace", "-o", "/dev/full", "--trace", scratch_file("good", " L 10,4\n"));
    assert_status(run, 125);
    assert_contains(run.err, "No space");
}

TEST(the_report_names_the_format_of_a_text_trace) {
    assert_contains(succeed("echo 0 1a00 | $CACHECHECK sim -o r --trace -").err, "read as din");
    assert_contains(succeed("$CACHECHECK report r").out, "read as din");
    assert_contains(succeed("$CACHECHECK report --format html r").out, "read as din");
    assert_contains(succeed("echo 7 cycles | $CACHECHECK compare r -").out, "read as din");
    assert_contains(succeed("echo 0 1a00 | $CACHECHECK trace -o t --trace -").err, "read as din");
    assert_contains(succeed("echo 0 1a00 | $CACHECHECK sweep --curve --trace -").err, "as din");
}

// Words 3, 19, 2, 18 and 3 of four bytes are in lines 1, 9, 1, 9 and 1 of eight bytes, which share
// set 1 of 8. As bytes they would be in lines 0, 2, 0, 2 and 0, and miss twice.
TEST(addresses_may_count_words) {
    scratch_file("t", "3, 19, 2, 18, 3\n");
    succeed(SIM "-o words --D1 64,1,8 --word 4 --trace t");
    assert_int_equal(total("words", "l1d.misses"), 5);
    succeed(SIM "-o bytes --D1 64,1,8 --trace t");
    assert_int_equal(total("bytes", "l1d.misses"), 2);
    assert_string_equal(
        succeed("echo 1 3 | $CACHECHECK trace --word 2 --format xdin -o - --trace -").out,
        "w 6 1\n");
}

TEST(words_are_refused_where_addresses_count_bytes) {
    static const char *const cases[][2] = {
        {"$CACHECHECK sim --word 4 -- true", "--word needs --trace"},
        {"echo 7 | $CACHECHECK sim --word 0 --trace -", "from 1 to 1G"},
        {"echo 7 | $CACHECHECK trace -o - --trace - | $CACHECHECK sim --word 4 --trace -",
         "leave out --word"},
        {"echo 0x8000000000000000 | $CACHECHECK sim --word 2 --trace -", "input:1: "},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct run run = run_shell("%s", cases[i][0]);
        assert_status(run, 125);
        assert_contains(run.err, cases[i][1]);
    }
}

// Core 2's store takes the line from core 1, whose second load misses again.
TEST(cores_of_a_trace_have_their_own_caches) {
    scratch_file("t", "P1 R 0x40\nP2 W 0x40\nP1 R 0x40\nP1 R 0x40\n");
    succeed(SIM "--why -o result --trace t");
    assert_int_equal(total("result", "l1d.misses"), 3);
    assert_int_equal(total("result", "l1d.coherence"), 1);
}

TEST(pin_s_accesses_are_charged_to_instructions_that_are_not_counted) {
    scratch_file("t", "0x400b2d: W 0x7ffd10\n#eof\n");
    assert_contains(succeed(SIM "-o r --trace t && $CACHECHECK report --by instruction r").out,
                    "400b2d");
    assert_int_equal(total("r", "instructions"), 0);
}

TEST(a_format_that_is_only_read_cannot_be_written) {
    struct run run = run_shell("echo 0 1a00 | $CACHECHECK trace --format addresses -o - --trace -");
    assert_status(run, 125);
    assert_contains(run.err, "only read");
}
