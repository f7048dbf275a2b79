// Timed loads in lessons and sweeps. Only working_set's scattered order has a known answer on real
// hardware: nearly every load misses an L1 that is far smaller than the array.
#include "lessons/experiment.h"

#undef WORKLOAD // the tests have one of their own
#include "support/results.h"

#include <jansson.h>

#define SWEEP "$CACHECHECK sweep --machine generic -r 1 "
#define VISITS " -- " WORKLOAD("working_set") " 4194304 64 40"

static struct run shell(const char *line) {
    struct run run = run_shell("cd %s && %s", scratch_path("."), line);
    assert_status(run, 0);
    if (strstr(unwrapped(run.out), "could not tell") ||
        strstr(unwrapped(run.err), "could not tell"))
        skip_because("the clock is too noisy");
    return run;
}

TEST(every_lesson_says_why_timing_differs_or_why_there_is_none) {
    for (const struct lesson *const *lesson = lessons; *lesson; lesson++)
        assert_int_equal(!!(*lesson)->on_hardware + !!(*lesson)->untimed + !!(*lesson)->unmeasured,
                         1);
}

// It calls a step two loads.
static void plan_pairs(struct lesson_plan *plan) {
    lesson_add(plan, (struct lesson_case){"", .kernel = "visit_lines", .steps = 32768},
               "4194304 64");
}

TEST(a_timed_count_is_for_a_step_and_of_the_host_whatever_the_model) {
    need_timing();
    struct lesson pairs = *lesson_find("working-set");
    pairs.plan = plan_pairs;
    struct machine machine = machine_generic();
    struct lesson_plan plan;
    struct experiment experiment = {.measure = true};
    struct error error;
    assert_succeeds(lesson_plan(&pairs, &machine, &plan, &error), &error);
    assert_succeeds(machine_set(&plan.machine, "l1d.size", "8M", &error), &error);
    assert_succeeds(experiment_run(&experiment, &pairs, &plan, &error), &error);
    struct lesson_case found = plan.cases.items[0];
    lesson_plan_free(&plan);
    assert_in_range(found.loads, 65536, 65536 + 8); // and a return
    if (isnan(found.timed.value))
        skip_because("the clock is too noisy");
    assert_true(found.timed.high > 1.5 && found.timed.high < 2.01);
}

TEST(a_lesson_labels_timed_loads_and_e_leaves_them_out) {
    need_timing();
    struct run run = shell("$CACHECHECK lesson replacement --set l1d.ways=4 --csv l.csv -o l.json");
    assert_fits_80_columns(run.out);
    assert_contains(unwrapped(run.out), "\"timed\" is not a hardware counter");
    assert_contains(unwrapped(run.out), "The simulated machine is not this computer");
    assert_contains(file_content(scratch_path("l.csv")), ",ns_high,timed_per_step,timed_low,");
    assert_contains(file_content(scratch_path("l.json")), "\"timed_per_step\": {");
    run = shell("$CACHECHECK lesson replacement -e page-faults");
    assert_null(strstr(run.out, "timed"));
    assert_contains(run.err, "is not shown");
}

TEST(a_sweep_times_only_the_machine_as_given) {
    need_timing();
    struct run run = shell(SWEEP "--vary l1d.size=32K,8M --csv s.csv -o s.json" VISITS);
    assert_fits_80_columns(run.err);
    assert_contains(run.err, "The share of the loads that missed l1d");
    assert_contains(file_content(scratch_path("s.csv")), ",measured.seconds.high,timed.l1d,");
    json_t *result = json_load_file(scratch_path("s.json"), 0, NULL);
    double high = 0;
    assert_int_equal(json_unpack(result, "{s{s[{s{s{sF}}} {sn}]}}", "sweep", "points", "timed",
                                 "l1d", "high", &high, "timed"),
                     0);
    json_decref(result);
    assert_true(high > 0.75);
    run = shell(SWEEP "-e task-clock --vary l1d.size=32K --csv -" VISITS);
    assert_null(strstr(run.out, "timed"));
    assert_contains(run.out, "measured.seconds");
}
