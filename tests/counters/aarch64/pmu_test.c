// PERF_TYPE_HARDWARE through a real kernel, on the PMU that QEMU emulates for `make test-arm`. It
// has six counters and a cycle counter, no cache events, and one cycle for each instruction.
#include "base/launch.h"
#include "compare/rows.h"
#include "counters/events/counter.h"
#include "counters/measurement/estimate.h"

#include <jansson.h>
#include <math.h>
#include <sys/wait.h>

#define COLUMNS TEST_PROGRAM("aarch64/subjects/columns")
#define COUNTDOWN TEST_PROGRAM("aarch64/subjects/countdown")

// From the programs' headers.
enum {
    COLUMNS_INSTRUCTIONS = 2604,
    COLUMNS_MISSES = 640,
    COUNTDOWN_INSTRUCTIONS = 536870916
};

static void need_emulated_pmu(void) {
    if (!getenv("EMULATED_PMU"))
        skip_because("this is about the emulated PMU of 'make test-arm'");
}

TEST(instructions_agree_and_cache_events_get_no_verdict) {
    need_emulated_pmu();
    const char *path = scratch_path("run.json");
    struct run run = cachecheck("run", "--machine", "generic", "-o", path, "--", (COLUMNS));
    assert_status(run, 0);
    const struct comparison *rows = rows_load(path);
    const struct comparison_row *row = row_named(rows, "instructions");
    assert_int_equal(row->evidence, EVIDENCE_PMU);
    assert_int_equal(row->simulated, COLUMNS_INSTRUCTIONS);
    assert_int_equal(row->measured.value, COLUMNS_INSTRUCTIONS);
    assert_verdict(row, VERDICT_AGREES);

    // The kernel opens any raw code, and one that the PMU lacks counts nothing.
    row = row_named(rows, "l1d_cache_refill");
    assert_int_equal(row->simulated, COLUMNS_MISSES);
    assert_true(row->measured.value == 0);
    assert_verdict(row, VERDICT_INCONCLUSIVE);

    row = row_named(rows, "_start+");
    assert_int_equal(row->evidence, EVIDENCE_BREAKPOINT);
    assert_verdict(row, VERDICT_AGREES);

    run = cachecheck("run", "-e", "L1-dcache-load-misses", "-o", path, "--", (COLUMNS));
    assert_status(run, 0);
    row = row_named(rows_load(path), "L1-dcache-load-misses");
    assert_true(isnan(row->measured.value));
    assert_verdict(row, VERDICT_UNAVAILABLE);
}

TEST(doctor_promises_no_count_of_misses) {
    need_emulated_pmu();
    assert_contains(cachecheck("doctor").out, "no event for misses");
}

// 0x08 is INST_RETIRED and 0x11 CPU_CYCLES. Each spelling is an event of its own.
TEST(too_many_events_are_split_over_runs) {
    need_emulated_pmu();
    const char *path = scratch_path("count.json");
    struct run run = cachecheck("count", "-e", "instructions,cycles,r8,r08,r008,r0008", "-e",
                                "r11,r011,r0011,r00011", "-o", path, "--", (COLUMNS));
    assert_status(run, 0);
    assert_contains(run.err, "2 runs");
    json_t *result = json_load_file(path, 0, NULL), *event;
    json_t *events = json_object_get(json_object_get(result, "measured"), "events");
    assert_int_equal(json_array_size(events), 10);
    size_t index;
    json_array_foreach(events, index, event) {
        assert_string_equal(json_string_value(json_object_get(event, "status")), "counted");
        assert_int_equal(json_integer_value(json_object_get(event, "value")), COLUMNS_INSTRUCTIONS);
    }
    json_decref(result);
}

TEST(counters_that_take_turns_are_scaled) {
    need_emulated_pmu();
    struct error error;
    struct event event;
    struct child child;
    struct counter counters[12];
    assert_succeeds(event_parse("instructions:u", cpu_unknown(), &event, &error), &error);
    assert_succeeds(
        child_start(&child, &(struct launch){.argv = (char *[]){COUNTDOWN, NULL}}, &error), &error);
    for (size_t i = 0; i < COUNT_OF(counters); i++)
        assert_int_equal(counter_open(&counters[i], &event, child.pid, COUNT_FROM_EXEC), 0);
    child_release(&child);
    assert_int_equal(waitpid(child.pid, NULL, 0), child.pid);
    child_close(&child);
    for (size_t i = 0; i < COUNT_OF(counters); i++) {
        struct measured_event measured = {.evidence = EVIDENCE_PMU};
        counter_finish(&counters[i], vector_push(&measured.readings, (struct reading){0}));
        estimate_event(&measured);
        assert_int_equal(measured.status, STATUS_SCALED);
        assert_in_range(measured.count.value, COUNTDOWN_INSTRUCTIONS * 0.99,
                        COUNTDOWN_INSTRUCTIONS * 1.01);
        vector_free(&measured.readings);
    }
}
