// Counting, against the real kernel and against a PMU behind the seam.
#include "counters/events/counter.h"
#include "counters/fake_pmu.h"
#include "counters/host/host.h"
#include "counters/known.h"
#include "counters/native/attach.h"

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

TEST(a_pmu_that_must_exclude_guests_still_counts) {
    struct fake_pmu pmu = {.counters = 4, .needs_exclude_guest = true};
    fake_pmu_install(&pmu);
    assert_true(perf_has_pmu());
    count_in(NULL, "instructions", 1, "calls", "1");
    assert_int_equal(event(0)->count.value, 1000000);
}

static double only_instructions(const struct perf_event_attr *attr) {
    bool generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
    return generic && attr->config != PERF_COUNT_HW_INSTRUCTIONS ? -1 : 0;
}

TEST(a_pmu_may_lack_events_for_misses) {
    struct fake_pmu pmu = {.counters = 4};
    fake_pmu_install(&pmu);
    assert_true(perf_has_miss_events());
    pmu.count = only_instructions;
    assert_true(perf_has_pmu());
    assert_false(perf_has_miss_events());
}

TEST(a_hybrid_whose_kernel_cannot_choose_a_pmu_still_counts) {
    struct fake_pmu pmu = {.counters = 4, .hybrid = true, .lacks_extended_type = true};
    fake_pmu_install(&pmu);
    count_in(NULL, "instructions", 1, "calls", "1");
    assert_int_equal(event(0)->status, STATUS_SCALED);
    assert_int_equal(event(0)->readings.items[0].raw, 750000);
}

TEST(a_third_kind_of_core_is_counted_too) {
    struct fake_pmu pmu = {.counters = 4, .hybrid = true};
    fake_pmu_install(&pmu);
    fake_pmu_add_cores("cpu_lowpower", FAKE_ATOM_TYPE, "1024");
    count_in(NULL, "instructions", 1, "calls", "1");
    assert_int_equal(event(0)->readings.items[0].raw, 750000 + 2 * 250000);
}

// The small cores are all but the one that this test runs on, which has a 96K first level.
TEST(on_big_little_the_big_cores_are_modelled_and_measured) {
    cpu_set_t before, during;
    assert_int_equal(sched_getaffinity(0, sizeof before, &before), 0);
    int big = sched_getcpu();
    char number[16];
    snprintf(number, sizeof number, "%d", big);
    struct fake_pmu pmu = {.counters = 4, .ignores_precision = true};
    fake_pmu_install(&pmu);
    fake_pmu_add_cores("armv8_cortex_a55", 8, "1000-1003");
    fake_pmu_add_cores("armv8_cortex_a76", 9, number);
    perf_seam.cpus = scratch_path("cpus");
    run_shell("mkdir -p %1$s/cpu1000 %1$s/cpu%2$d/cache/index0 && cd %1$s/cpu%2$d && "
              "echo 400 > ../cpu1000/cpu_capacity && echo 1024 > cpu_capacity && "
              "echo 1 > cache/index0/level && echo 96K > cache/index0/size",
              perf_seam.cpus, big);
    count_in(NULL, "instructions", 1, "calls", "1");
    sched_getaffinity(0, sizeof during, &during);
    sched_setaffinity(0, sizeof before, &before);
    assert_true(CPU_COUNT(&during) == 1 && CPU_ISSET((size_t)big, &during));

    struct event raw = event_known("r03", cpu_unknown());
    assert_int_equal(counter_attr_for_cores(&raw).type, 9);
    assert_int_equal(event_known("armv8_cortex_a55/cycles/", cpu_unknown()).attr.config >> 32, 8);
    struct machine machine;
    host_machine(&machine, &(struct host_assumptions){""});
    assert_int_equal(machine.caches[LEVEL_L1D].size, 96 << 10);
}

static struct run count_crowd(const char *limit) {
    need_native_regions();
    return run_shell(
        "ulimit %s 80 && $CACHECHECK count -r2 -e faults,task-clock --in work " TEST_PROGRAM(
            "measured/crowd"),
        limit);
}

TEST(a_region_may_need_more_descriptors_than_the_soft_limit) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_max < 300)
        skip_because("the hard limit on descriptors is too low");
    struct run run = count_crowd("-Sn");
    assert_status(run, 80 / 10);                 // the program's own limit was not raised,
    assert_null(strstr(run.err, "differently")); // nor in its repeat
    assert_null(strstr(run.err, "ulimit"));
    assert_contains(run.err, "faults:u");
    const char *line = strstr(run.err, "faults:u");
    while (line[-1] != '\n')
        line--;
    assert_in_range(strtol(line, NULL, 10), 100, 105);
}

TEST(a_region_that_passes_the_hard_limit_names_it_and_misses_no_entry) {
    struct run run = count_crowd("-n");
    assert_contains(run.err, "ulimit -n");
    assert_contains(run.err, "100 times");
}

TEST(above_paranoia_2_cap_perfmon_is_not_offered_as_enough) {
    struct fake_pmu pmu = {.refusal = EPERM};
    fake_pmu_install(&pmu);
    perf_seam.settings = scratch_path("");
    for (int level = 2; level <= 4; level++) {
        run_shell("echo %d > %s", level, scratch_path("perf_event_paranoid"));
        struct error error;
        assert_false(perf_check_allowed(&error));
        assert_int_equal(strstr(error.message, "perf_event_paranoid=2") != NULL, level > 2);
        assert_contains(error.message, "seccomp=unconfined'");
    }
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
    // An iteration is a call, a store and a return at least, and under a dozen instructions.
    assert_in_range(event(0)->count.value, 3 * 10000000, 12 * 10000000);
}
