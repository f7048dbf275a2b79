// Counting, against the real kernel and against a PMU behind the seam.
#include "counters/attach.h"
#include "counters/fake_pmu.h"
#include "counters/known.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static struct measurement measurement;

AFTER_EACH_TEST {
    measurement_free(&measurement);
    fake_pmu_remove();
}

static void count_in(const char *region, const char *list, unsigned repeats, char *mode, char *n) {
    struct events events = {0};
    struct error error;
    assert_succeeds(events_parse(&events, list, cpu_host(), &error), &error);
    struct measure_options options = {
        .launch = {.argv = (char *[]){KNOWN, mode, n, NULL}, .small_pages = true},
        .region = region};
    measurement_free(&measurement);
    struct measurer *measurer = measurer_new(&options, &measurement);
    assert_succeeds(measurer_count(measurer, &events, repeats, NULL, &error), &error);
    measurer_delete(measurer);
    vector_free(&events.list);
}

static const struct measured_event *event(size_t index) {
    assert_true(index < measurement.events.count);
    return &measurement.events.items[index];
}

static const char *target_and_word(void) {
    static char list[96];
    snprintf(list, sizeof list, "mem:0x%" PRIx64 ":x,mem:0x%" PRIx64 "/8:rw",
             known_address("target"), known_address("word"));
    return list;
}

TEST(breakpoints_count_exactly_from_the_exec_on) {
    need_breakpoints();
    count_in(NULL, target_and_word(), 2, "calls", "1234");
    for (size_t i = 0; i < 2; i++) {
        assert_int_equal(event(i)->status, STATUS_COUNTED);
        assert_true(event(i)->count.low == 1234 && event(i)->count.high == 1234);
        assert_int_equal(event(i)->readings.count, 2);
    }
}

TEST(threads_and_children_count) {
    need_breakpoints();
    count_in(NULL, target_and_word(), 1, "family", "100");
    assert_int_equal(event(0)->count.value, 5 * 100);
}

TEST(more_breakpoints_than_registers_take_more_runs) {
    need_breakpoints();
    char list[1024] = "";
    for (int i = 0; i < 20; i++) // the same instruction, under twenty spellings
        snprintf(list + strlen(list), 50, "mem:0x%0*" PRIx64 ":x,", 8 + i, known_address("target"));
    count_in(NULL, list, 1, "calls", "7");
    assert_true(measurement.runs > 1);
    for (size_t i = 0; i < 20; i++)
        assert_int_equal(event(i)->count.value, 7);
}

TEST(pages_stay_small_even_if_the_program_asks_for_huge_ones) {
    need_perf();
    count_in(NULL, "faults", 1, "touch", "4096");
    assert_in_range(event(0)->count.value, 4096, 4096 + 300);
}

TEST(a_region_includes_callees_and_recursion_and_nothing_else) {
    need_native_regions();
    count_in("recurse", target_and_word(), 1, "region", "25");
    assert_int_equal(event(0)->count.value, 2 * 25);
    assert_int_equal(event(1)->count.value, 2 * 25);
    assert_false(measurement.region_left_unseen);
    count_in("target", target_and_word(), 1, "calls", "9"); // its first instruction counts too
    assert_int_equal(event(0)->count.value, 9);
}

TEST(a_region_holds_for_each_thread_and_child) {
    need_native_regions();
    count_in("calls", "faults", 1, "family", "10");
    assert_int_equal(measurement.region_entries, 5);
    count_in("calls", target_and_word(), 1, "family", "10");
    assert_int_equal(event(0)->count.value, 5 * 10);
}

TEST(a_region_may_be_in_a_library) {
    need_native_regions();
    count_in("pthread_join", "faults", 1, "family", "1");
    assert_int_equal(measurement.region_entries, 3);
}

TEST(a_jump_out_of_a_region_is_noticed) {
    need_native_regions();
    count_in("jump_out", target_and_word(), 1, "jump", "10");
    assert_true(measurement.region_left_unseen);
    if (strcmp(ARCH, "x86_64") == 0) // where the next call gives it away
        assert_int_equal(event(0)->count.value, 0);
}

TEST(a_running_process_can_be_counted) {
    need_perf();
    pid_t child = fork();
    if (child == 0)
        _exit(execl(KNOWN, KNOWN, "spin", "60000", NULL));
    struct events events = {0};
    struct error error;
    vector_push(&events.list, event_known("task-clock", cpu_unknown()));
    bool counted;
    do { // a busy machine may give it no time in one window
        measurement_free(&measurement);
        counted = attach_and_count(child, &events, 0.05, &measurement, &error);
    } while (counted && event(0)->status == STATUS_NOT_COUNTED);
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    assert_succeeds(counted, &error);
    assert_true(event(0)->count.value > 0 && measurement.attached);
    measurement_free(&measurement);
    assert_false(attach_and_count(child, &events, 0.05, &measurement, &error));
    assert_contains(error.message, "no process");
    vector_free(&events.list);
}

static const char nine_events[] = "r01,r02,r03,r04,r05,r06,r07,r08,r09:pp";

static double thousand_times_code(const struct perf_event_attr *attr) {
    return 1000.0 * (double)attr->config;
}

TEST(events_that_do_not_fit_are_split_over_runs) {
    struct fake_pmu pmu = {.counters = 4, .count = thousand_times_code};
    fake_pmu_install(&pmu);
    count_in(NULL, nine_events, 2, "calls", "1");
    assert_int_equal(measurement.runs, 2 * 3);
    assert_int_equal(pmu.busiest_run, 4);
    for (size_t i = 0; i < 9; i++) {
        assert_int_equal(event(i)->status, STATUS_COUNTED);
        assert_int_equal(event(i)->count.value, 1000 * (i + 1));
    }
}

TEST(a_group_that_opens_but_never_runs_does_not_fit) {
    struct fake_pmu pmu = {.counters = 4, .taken = 1};
    fake_pmu_install(&pmu);
    count_in(NULL, nine_events, 1, "calls", "1");
    assert_int_equal(pmu.busiest_run, 3);
}

TEST(a_running_time_of_zero_is_not_counted_and_never_zero) {
    struct fake_pmu pmu = {.counters = 1, .taken = 1};
    fake_pmu_install(&pmu);
    count_in(NULL, "cycles", 1, "calls", "1");
    assert_int_equal(event(0)->status, STATUS_NOT_COUNTED);
    assert_true(isnan(event(0)->count.value));
    assert_contains(event(0)->reason, "nmi_watchdog");
}

TEST(hybrid_cores_add_up_and_a_part_of_the_run_is_scaled) {
    struct fake_pmu pmu = {.counters = 4, .hybrid = true};
    fake_pmu_install(&pmu);
    count_in(NULL, "instructions,r81d0", 1, "calls", "1");
    assert_int_equal(event(0)->status, STATUS_COUNTED);
    assert_int_equal(event(0)->count.value, 750000 + 250000);
    assert_int_equal(event(1)->status, STATUS_SCALED); // only the performance cores know it
    assert_int_equal(event(1)->readings.items[0].raw, 750000);
    assert_int_equal(event(1)->count.value, 1000000);
}

TEST(each_refusal_says_what_to_do) {
    static const struct {
        int cause;
        const char *advice;
    } cases[] = {{EACCES, "sysctl kernel.perf_event_paranoid=2"},
                 {EPERM, "--cap-add PERFMON"},
                 {ENOENT, "no PMU"},
                 {ENOSPC, "debug registers"},
                 {ENOSYS, "CONFIG_PERF_EVENTS"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct fake_pmu pmu = {.refusal = cases[i].cause};
        fake_pmu_install(&pmu);
        scratch_file("perf_event_paranoid", "3\n");
        perf_seam.settings = scratch_path("");
        count_in(NULL, "cycles", 1, "calls", "1");
        assert_int_equal(event(0)->status, STATUS_NOT_SUPPORTED);
        assert_contains(event(0)->reason, cases[i].advice);
        assert_true(measurement.seconds.value > 0);
    }
}

TEST(a_real_pmu_counts_the_instructions_of_a_loop) {
    if (!perf_has_pmu())
        skip_because("this machine has no PMU");
    perf_keep_to_performance_cores();
    count_in(NULL, "instructions", 1, "calls", "10000000");
    if (event(0)->status != STATUS_COUNTED)
        skip_because("the PMU's counters are taken");
    // A turn is a call, a store and a return at least, and under a dozen instructions.
    assert_in_range(event(0)->count.value, 3 * 10000000, 12 * 10000000);
}
