// Verdicts and intervals, on numbers whose truth is known.
#include "compare/samples/shares.h"
#include "compare/samples/skid.h"
#include "compare/verdict/judge.h"
#include "counters/measurement/estimate.h"
#include "support/test.h"

#include <math.h>

enum {
    FUNCTIONS = 10,
    SAMPLES = 2000,
    REPORTS = 1000,
};

static const double truth[FUNCTIONS] = {0.3, 0.2, 0.15, 0.1, 0.08, 0.06, 0.04, 0.03, 0.025, 0.015};
static const double all_events = 1e9;

TEST(the_whole_interval_decides) {
    assert_int_equal(judge(1000, (struct estimate){1000, 950, 1050}, 0.05), VERDICT_AGREES);
    assert_int_equal(judge(1000, (struct estimate){1000, 940, 1060}, 0.05), VERDICT_INCONCLUSIVE);
    assert_int_equal(judge(1000, (struct estimate){1100, 1040, 1160}, 0.05), VERDICT_INCONCLUSIVE);
    assert_int_equal(judge(1000, (struct estimate){1100, 1051, 1149}, 0.05), VERDICT_DIVERGES);
    assert_int_equal(judge(1000, (struct estimate){999, 999, 999}, 0), VERDICT_DIVERGES);
}

TEST(an_inconclusive_row_says_what_would_be_enough) {
    struct comparison_row row = {
        .simulated = 1000, .measured = {1000, 900, 1100}, .tolerance = 0.05};
    judge_row(&row, 5, "runs"); // half the width takes four times the runs
    assert_contains(row.reason, "about 20 runs");
    free(row.reason);
}

TEST(intervals_match_the_textbook) {
    struct estimate mean = estimate_mean((double[]){9, 10, 11}, 3);
    assert_float_equal(mean.high, 10 + 4.303 / sqrt(3), 1e-3);
    assert_float_equal(estimate_from_error(10, 1, 21).high, 10 + 2.086, 2e-3);
    struct estimate half = estimate_share(5, 10, 1);
    assert_float_equal(half.low, 0.1871, 1e-4);
    assert_float_equal(half.high, 0.8129, 1e-4);
    assert_float_equal(estimate_share(0, 100, 1).high, 1 - pow(0.025, 0.01), 1e-6);
}

static void draw(uint64_t *seed, double *hits) {
    memset(hits, 0, FUNCTIONS * sizeof *hits);
    for (int sample = 0; sample < SAMPLES; sample++) {
        double point = (double)(test_random(seed) >> 11) * 0x1p-53;
        int function = 0;
        while (function < FUNCTIONS - 1 && (point -= truth[function]) >= 0)
            function++;
        hits[function]++;
    }
}

TEST(intervals_cover_the_truth_as_often_as_they_claim) {
    uint64_t seed = 1;
    int covered = 0;
    for (int report = 0; report < REPORTS; report++) {
        double hits[FUNCTIONS];
        draw(&seed, hits);
        for (int i = 0; i < FUNCTIONS; i++) {
            struct estimate share = estimate_share(hits[i], SAMPLES, 1);
            covered += share.low <= truth[i] && truth[i] <= share.high;
        }
    }
    print_message("coverage: %.1f%%\n", 100.0 * covered / REPORTS / FUNCTIONS);
    assert_in_range(covered, 0.93 * REPORTS * FUNCTIONS, 0.97 * REPORTS * FUNCTIONS);
}

// How many reports have a row that diverges, or have "planted" diverge at their top. With no
// tolerance, only the correction for the number of rows keeps false alarms rare.
static int reports_flagged(double factor, double tolerance) {
    struct sampled_event event = {
        .name = "misses", .samples = SAMPLES, .events = (uint64_t)all_events, .precision = 2};
    uint64_t seed = 2;
    int flagged = 0;
    for (int report = 0; report < REPORTS; report++) {
        double hits[FUNCTIONS];
        draw(&seed, hits);
        struct shares shares = {&event, "l1d.misses", tolerance, PLACE_FUNCTION, {0}};
        for (int i = 0; i < FUNCTIONS; i++) {
            bool planted = truth[i] == 0.1;
            vector_push(&shares.list, (struct share){planted ? "planted" : "other",
                                                     truth[i] * all_events * (planted ? factor : 1),
                                                     hits[i], hits[i]});
        }
        struct comparison comparison = {0};
        compare_shares(&shares, FUNCTIONS, &comparison);
        const struct comparison_row *top = comparison.rows.items;
        flagged += factor == 1
                       ? comparison_count(&comparison, VERDICT_DIVERGES) > 0
                       : top->verdict == VERDICT_DIVERGES && strcmp(top->name, "planted") == 0;
        comparison_free(&comparison);
        vector_free(&shares.list);
    }
    print_message("factor %g, tolerance %g: %d of %d\n", factor, tolerance, flagged, REPORTS);
    return flagged;
}

TEST(a_correct_simulation_is_rarely_flagged) {
    assert_in_range(reports_flagged(1, 0.05), 0, 0.05 * REPORTS);
    assert_in_range(reports_flagged(1, 0), 0, 0.06 * REPORTS);
}

TEST(a_twofold_error_in_a_tenth_of_the_events_is_found) {
    assert_in_range(reports_flagged(2, 0.05), 0.99 * REPORTS, REPORTS);
    assert_in_range(reports_flagged(0.5, 0.05), 0.99 * REPORTS, REPORTS);
}

TEST(samples_after_a_load_that_misses_go_back_to_it) {
    struct skid_site sites[] = {
        {.function = 1, .executions = 1000, .events = 990},               // the load
        {.function = 1, .executions = 1000, .samples = 500},              // the compare
        {.function = 1, .executions = 1000, .samples = 2},                // the branch
        {.function = 1, .executions = 1000, .events = 900, .samples = 9}, // a load with its own
        {.function = 2, .executions = 1000, .samples = 7},
    };
    skid_trace_back(sites, COUNT_OF(sites), 32);
    const size_t origins[] = {0, 0, 0, 3, 4};
    for (size_t i = 0; i < COUNT_OF(sites); i++)
        assert_int_equal(sites[i].origin, origins[i]);
}

TEST(a_line_whose_samples_skidded_is_explained) {
    struct sampled_event event = {.name = "misses", .samples = 1000, .events = 1000000};
    struct shares shares = {&event, "l1d.misses", 0.05, PLACE_LINE, {0}};
    vector_push(&shares.list, (struct share){"load", 1000000, 0, 1000});
    struct comparison comparison = {0};
    compare_shares(&shares, 10, &comparison);
    assert_int_equal(comparison.rows.items->verdict, VERDICT_EXPLAINED);
    assert_string_equal(comparison.rows.items->effect, "skid");
    comparison_free(&comparison);
    vector_free(&shares.list);
}
