// The commands count, events and doctor, as a user meets them.
#include "compare/rows.h"
#include "counters/known.h"
#include "profile/file/result.h"

#include <inttypes.h>

TEST(count_saves_each_run_and_passes_the_status_on) {
    need_perf();
    const char *out = scratch_path("count.json");
    struct run run =
        cachecheck("count", "-r", "3", "-e", "faults,cycles", "-o", out, "sh", "-c", "exit 7");
    assert_status(run, 7);
    assert_contains(run.err, "in 3 runs");
    assert_fits_80_columns(run.err);
    struct error error;
    json_t *result = result_load(out, &error), *runs, *cycles;
    json_int_t faults;
    assert_int_equal(json_unpack(result, "{s{s[{sIso}{so}]}}", "measured", "events", "value",
                                 &faults, "runs", &runs, "value", &cycles),
                     0);
    assert_true(faults > 0 && json_array_size(runs) == 3);
    assert_true(perf_has_pmu() || json_is_null(cycles));
    json_decref(result);
}

TEST(without_a_pmu_the_timer_never_stands_in_for_cycles) {
    need_perf();
    if (perf_has_pmu())
        skip_because("this machine has a PMU");
    struct run run = cachecheck("count", "-e", "cycles:u", "-F", "999", (KNOWN), "spin", "20");
    assert_contains(run.err, "No PMU");
    assert_null(strstr(run.err, "samples"));
}

TEST(bad_requests_are_refused_and_the_old_result_stays) {
    need_native_regions();
    static const struct {
        const char *arguments, *message;
        int status;
    } cases[] = {
        {"-e cycels true", "no event 'cycels'", 125},
        {"-r 0 true", "whole number", 125},
        {"-F 9 -c 9 true", "not both", 125},
        {"-p 2147483647", "no process", 125},
        {"--in nowhere " KNOWN " calls 1", "no function is called 'nowhere'", 125},
        {"--in recurse " KNOWN " calls 1", "never entered", 125},
        {"./missing", "cannot find", 127},
        {"/dev/null", "cannot run", 126},
    };
    const char *out = scratch_file("old.json", "old");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct run run = run_shell("$CACHECHECK count -o %s %s", out, cases[i].arguments);
        assert_status(run, cases[i].status);
        assert_contains(run.err, cases[i].message);
        assert_string_equal(file_content(out), "old");
    }
}

TEST(a_saved_breakpoint_is_compared_with_the_saved_simulation) {
    need_translator();
    need_breakpoints();
    const char *out = scratch_path("compared.json");
    struct run run =
        run_shell("cd %s && $CACHECHECK sim -q -o s.json " KNOWN " calls 321 && "
                  "$CACHECHECK count -q -o m.json -e mem:0x%" PRIx64 ":x " KNOWN " calls 321 && "
                  "cat m.json | $CACHECHECK compare --strict -o %s s.json - && "
                  "sed 's/: 321/: 322/' m.json > false.json && "
                  "{ $CACHECHECK compare --strict s.json false.json; [ $? = 1 ]; }",
                  scratch_path(""), known_address("target"), out);
    assert_status(run, 0);
    assert_int_equal(row_named(rows_load(out), "target+")->simulated, 321);
    assert_contains(run.out, "diverges");
}

TEST(events_are_found_by_a_word) {
    struct run run = cachecheck("events", "--cpu", "skylake", "SPLIT");
    assert_contains(run.out, "mem_inst_retired.split_loads");
    assert_null(strstr(run.out, "page-faults"));
    assert_contains(cachecheck("events", "split").out, "split across two lines");
    assert_contains(cachecheck("events", "--cpu", "zen3", "cache-miss*").out, "l2.misses");
    const struct run lists[] = {cachecheck("events"), cachecheck("events", "e")};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        assert_contains(lists[i].out, "page-faults");
        assert_fits_80_columns(lists[i].out);
    }
}

TEST(doctor_covers_every_subject) {
    static const char *const subjects[] = {"PMU",         "paranoia", "container",  "ptrace",
                                           "sample rate", "governor", "turbo",      "huge pages",
                                           "gnuplot",     "l1d.ways", "cannot tell"};
    struct run run = cachecheck("doctor", "--probe");
    assert_status(run, 0);
    for (size_t i = 0; i < COUNT_OF(subjects); i++)
        assert_contains(run.out, subjects[i]);
    assert_fits_80_columns(run.out);
}
