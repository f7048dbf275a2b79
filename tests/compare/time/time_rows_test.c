// Verdicts on time, for profiles and measurements that are written out here.
#include "compare/rows.h"
#include "compare/samples/samples.h"
#include "compare/time/time_rows.h"
#include "compare/totals/totals.h"

#include <math.h>

#define MS 1000000

// The timer ticks once a millisecond.
struct timed_function {
    const char *name;
    double estimated_ms; // in user mode; 0 if it was not traced
    uint64_t samples;
};

struct timed_run {
    struct timed_function functions[4];
    double fault_ms;  // estimated, in the first function
    double kernel_ms; // measured
    unsigned more_threads;
    uint64_t region_entries, lost;
    bool unsampled;
};

static const double total_factor = TIME_FACTOR_OF_TOTAL, function_factor = TIME_FACTOR_OF_FUNCTION;
static struct comparison comparison;

AFTER_EACH_TEST {
    comparison_free(&comparison);
}

static struct profile *profile_of(const struct timed_run *run) {
    struct profile *profile = profile_new();
    profile->has[METRIC_TIME] = profile->has[METRIC_TIME_FAULTS] = true;
    vector_push(&profile->modules, (struct profile_module){0});
    vector_reach(&profile->threads, run->more_threads);
    for (uint32_t i = 0; run->functions[i].name; i++) {
        const struct timed_function *function = &run->functions[i];
        struct counts counts = {0};
        counts.of[METRIC_INSTRUCTIONS] = function->estimated_ms > 0;
        counts.of[METRIC_TIME_FAULTS] = i ? 0 : (uint64_t)(run->fault_ms * MS);
        counts.of[METRIC_TIME] =
            (uint64_t)(function->estimated_ms * MS) + counts.of[METRIC_TIME_FAULTS];
        counts.of[QUANTITY_FIRST_SAMPLED] = function->samples;
        uint32_t tally = tally_intern(&profile->tallies, &counts);
        tally_add_to(&profile->tallies, tally, &profile->totals);
        vector_push(
            &profile->functions,
            (struct profile_function){profile_intern(profile, function->name), .address = i});
        vector_push(&profile->sites, (struct profile_site){i, i, .tally = tally});
    }
    return profile;
}

// Gives the row of the total.
static const struct comparison_row *judged(struct timed_run run) {
    struct profile *profile = profile_of(&run);
    uint64_t samples = profile->totals.of[QUANTITY_FIRST_SAMPLED];
    double all = ((double)samples + run.kernel_ms) * MS;
    struct measured_event clock = {"task-clock", EVIDENCE_SOFTWARE, .count = {all, all, all}};
    struct sampled_stack stack = {samples, samples * MS};
    struct sampled_event timer = {
        "cpu-clock:u",           EVIDENCE_SOFTWARE, 1000,
        .samples = samples,      .lost = run.lost,  .events = (uint64_t)all,
        .stacks = {&stack, 1, 1}};
    struct measurement measurement = {.region = run.region_entries ? "f" : NULL,
                                      .region_entries = run.region_entries,
                                      .region_seconds = all / 1e9,
                                      .events = {&clock, 1, 1},
                                      .sampled = {&timer, !run.unsampled, 1}};
    struct sides sides = {profile, &(struct what_if){0}, &measurement, cpu_unknown()};
    comparison_free(&comparison);
    compare_totals(&sides, &comparison);
    compare_time(&sides, true, &comparison);
    compare_samples(&sides, &comparison);
    profile_delete(profile);
    return row_named(&comparison, "task-clock");
}

#define JUDGED(...) judged((struct timed_run){__VA_ARGS__})
#define USER_MODE row_named(&comparison, "cpu-clock:u")

TEST(the_tolerance_is_a_factor_either_way_and_the_measurement_stays) {
    const struct {
        double estimated_ms;
        enum verdict verdict;
    } cases[] = {{1000 * total_factor * 0.98, VERDICT_AGREES},
                 {1000 / total_factor * 1.02, VERDICT_AGREES},
                 {1000 * total_factor * 1.02, VERDICT_DIVERGES},
                 {1000 / total_factor * 0.98, VERDICT_DIVERGES}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct comparison_row *total = JUDGED({{"f", cases[i].estimated_ms, 1000}});
        assert_verdict(total, cases[i].verdict);
        assert_verdict(USER_MODE, cases[i].verdict);
        assert_true(total->measured.value == 1e9 && USER_MODE->measured.value == 1e9);
    }
}

TEST(errors_that_cancel_in_the_total_show_by_function) {
    double few = 500 / function_factor, many = 1000 * function_factor;
    assert_verdict(
        JUDGED({{"slow", few, (uint64_t)many}, {"fast", many, (uint64_t)few}, {"right", 900, 900}}),
        VERDICT_AGREES);
    assert_verdict(row_named(&comparison, "slow"), VERDICT_DIVERGES);
    assert_verdict(row_named(&comparison, "fast"), VERDICT_DIVERGES);
    assert_verdict(row_named(&comparison, "right"), VERDICT_AGREES);
    assert_int_equal(comparison.rows.count, 5); // and no bare shares of the timer
}

// 10 samples of 100 stand for 4.4 to 18.8 ms, by Clopper and Pearson for two rows.
TEST(sampling_error_comes_on_top_and_a_minor_function_has_no_row) {
    JUDGED({{"main", 88, 88}, {"f", 11 * function_factor, 10}, {"minor", 2, 2}});
    assert_verdict(row_named(&comparison, "f"), VERDICT_INCONCLUSIVE);
    assert_contains(row_named(&comparison, "f")->reason, "samples would settle it");
    assert_int_equal(comparison.rows.count, 4);
}

TEST(a_function_that_is_estimated_to_lead_and_has_no_sample_diverges) {
    JUDGED({{"main", 500, 500}, {"idle", 100, 0}, {"untraced", 0, 100}});
    assert_verdict(row_named(&comparison, "idle"), VERDICT_DIVERGES);
    assert_verdict(row_named(&comparison, "untraced"), VERDICT_INCONCLUSIVE);
}

TEST(page_faults_count_in_the_total_and_not_in_user_mode) {
    assert_verdict(JUDGED({{"f", 100, 100}}, .fault_ms = 900, .kernel_ms = 900), VERDICT_AGREES);
    assert_true(USER_MODE->simulated == 100 * MS);
    assert_verdict(row_named(&comparison, "f"), VERDICT_AGREES);
}

TEST(the_kernel_s_time_explains_a_total_whose_user_mode_agrees) {
    const struct comparison_row *total =
        JUDGED({{"f", 210, 200}}, .fault_ms = 5, .kernel_ms = 3000);
    assert_verdict(total, VERDICT_EXPLAINED);
    assert_string_equal(total->effect, "kernel-time");
    assert_float_equal(total->adjusted / MS, 210 + 3000, 0.01);
    assert_verdict(USER_MODE, VERDICT_AGREES);
}

TEST(the_kernel_s_time_hides_no_wrong_estimate) {
    assert_verdict(JUDGED({{"f", 10, 1000}}, .kernel_ms = 100), VERDICT_DIVERGES);
    assert_verdict(JUDGED({{"f", 1000, 50}}, .kernel_ms = 9000), VERDICT_DIVERGES);
    const struct comparison_row *total =
        JUDGED({{"f", 100, 100}}, .fault_ms = 9000, .kernel_ms = 50);
    assert_verdict(total, VERDICT_DIVERGES);
    assert_contains(total->reason, "9000.0 ms of faults");
}

TEST(many_system_calls_leave_user_mode_open) {
    assert_verdict(JUDGED({{"read", 10, 500}}, .kernel_ms = 500), VERDICT_INCONCLUSIVE);
    assert_verdict(USER_MODE, VERDICT_INCONCLUSIVE);
    assert_contains(row_named(&comparison, "read")->reason, "entering and leaving the kernel");
}

// Each of 1,000 threads ends before its first tick.
TEST(short_threads_are_not_taken_for_the_kernel) {
    assert_verdict(JUDGED({{"f", 50, 0}}, .kernel_ms = 900, .more_threads = 999),
                   VERDICT_INCONCLUSIVE);
    assert_verdict(USER_MODE, VERDICT_INCONCLUSIVE);
}

TEST(without_samples_only_a_total_that_is_too_short_diverges) {
    assert_verdict(JUDGED({{"f", 10, 1000}}, .unsampled = true), VERDICT_INCONCLUSIVE);
    assert_verdict(JUDGED({{"f", 1000, 10}}, .unsampled = true), VERDICT_DIVERGES);
    assert_verdict(USER_MODE, VERDICT_UNAVAILABLE);
    assert_true(isnan(USER_MODE->measured.value));
}

TEST(a_short_run_a_brief_region_and_lost_samples_decide_nothing) {
    assert_contains(JUDGED({{"f", 4, 4}})->reason, "too short");
    assert_int_equal(comparison_count(&comparison, VERDICT_INCONCLUSIVE), comparison.rows.count);
    assert_contains(JUDGED({{"f", 50, 1000}}, .region_entries = 2000)->reason, "further out");
    assert_int_equal(comparison_count(&comparison, VERDICT_INCONCLUSIVE), 3);
    assert_verdict(JUDGED({{"f", 50, 1000}}, .region_entries = 20), VERDICT_DIVERGES);
    JUDGED({{"f", 1000, 100}}, .kernel_ms = 900, .lost = 900);
    assert_verdict(row_named(&comparison, "f"), VERDICT_INCONCLUSIVE);
}
