#include "accuracy/rates.h"

#include "base/clock.h"
#include "counters/measurement/estimate.h"

#include <math.h>
#include <stdio.h>

enum {
    DEFAULT_RUNS = 16,
    FEWEST_RUNS = 4,
    PATIENCE_SECONDS = 22,
    FEWEST_SAMPLES_A_RUN = 20,
};

static const struct rates_request defaults = {.rates = {99, 999, 9999, 49999}, .rate_count = 4};
static const double unsampled_seconds = 0.1;

static void shares_of(const struct sampled_run *sampled, struct known_share *shares) {
    for (size_t i = 0; i < sampled->part_count; i++) {
        const struct part *part = &sampled->parts[i];
        shares[i] = known_share(part->name, part->seconds / sampled->sum.seconds, part->samples,
                                sampled->sum.samples, 1);
    }
}

// Takes every `length` runs in a row together, going round at the end.
static void add_error_point(struct rate_study *study, size_t length) {
    size_t runs = study->runs.count;
    double squares = 0, errors = 0;
    for (size_t first = 0; first < runs; first++) {
        struct sampled_run pool = {0};
        for (size_t i = first; i < first + length; i++)
            sampled_run_add(&pool, &study->runs.items[i % runs]);
        for (size_t i = 0; pool.sum.samples > 0 && i < pool.part_count; i++, errors++)
            squares += pow(pool.parts[i].samples / pool.sum.samples -
                               pool.parts[i].seconds / pool.sum.seconds,
                           2);
    }
    double samples = study->total.sum.samples * (double)length / (double)runs;
    if (errors > 0)
        vector_push(&study->curve, (struct error_point){samples, sqrt(squares / errors)});
}

static struct estimate overhead_of(const struct rate_study *study) {
    struct estimate slowdown = estimate_mean(study->slowdowns.items, study->slowdowns.count);
    if (study->slowdowns.count < 2)
        slowdown.low = slowdown.high = NAN;
    return (struct estimate){slowdown.value - 1, slowdown.low - 1, slowdown.high - 1};
}

void rate_study_summarise(struct rate_study *study) {
    vector_each (run, &study->runs) {
        struct known_share shares[MOST_PARTS];
        shares_of(run, shares);
        for (size_t i = 0; run->sum.samples > 0 && i < run->part_count; i++) {
            study->intervals++;
            study->covering += known_share_is_covered(&shares[i]);
        }
        sampled_run_add(&study->total, run);
    }
    shares_of(&study->total, study->shares);
    study->achieved = study->total.sum.samples / study->total.sum.seconds;
    study->overhead = overhead_of(study);
    for (size_t length = 1; length < study->runs.count; length *= 2)
        add_error_point(study, length);
    add_error_point(study, study->runs.count);
}

// One run at each rate takes about a second in all, unless a rate is too low for that.
static double seconds_at(uint64_t rate, size_t rate_count) {
    double needed = fmin(4, FEWEST_SAMPLES_A_RUN / (double)rate);
    return fmax(needed, fmin(0.5, 1 / (double)rate_count));
}

static double step_time(const struct sampled_run *sampled) {
    return sampled->sum.seconds / sampled->steps;
}

// The rates alternate, so that a change in the machine's speed reaches all of them.
static bool run_each_rate(const struct sampling_workload *workload, double seconds,
                          struct rates *rates, struct sampled_run *all_unsampled,
                          struct error *error) {
    char stage[64];
    snprintf(stage, sizeof stage, "run %u of %u", rates->runs + 1, rates->wanted_runs);
    struct sampled_run unsampled, sampled[MOST_RATES];
    struct sampled_run_request request = {.mode = "shares", .seconds = unsampled_seconds};
    if (!sampled_run_execute(workload, stage, request, &unsampled, error))
        return false;
    size_t count = rates->count;
    for (size_t i = 0; i < count; i++) {
        request.rate = rates->studies[i].requested;
        request.seconds = seconds > 0 ? seconds : seconds_at(request.rate, count);
        if (!sampled_run_execute(workload, stage, request, &sampled[i], error))
            return false;
    }
    for (size_t i = 0; i < count; i++) {
        vector_push(&rates->studies[i].runs, sampled[i]);
        vector_push(&rates->studies[i].slowdowns, step_time(&sampled[i]) / step_time(&unsampled));
    }
    sampled_run_add(all_unsampled, &unsampled);
    rates->runs++;
    return true;
}

static bool has_time_for_more(const struct rates *rates, double start) {
    double spent = clock_seconds() - start;
    return rates->runs < FEWEST_RUNS || spent + spent / rates->runs < PATIENCE_SECONDS;
}

bool rates_measure(const struct sampling_workload *workload, const struct rates_request *request,
                   struct rates *rates, struct error *error) {
    const struct rates_request *listed = request->rate_count ? request : &defaults;
    *rates =
        (struct rates){.count = listed->rate_count, .wanted_runs = request->runs ?: DEFAULT_RUNS};
    for (size_t i = 0; i < rates->count; i++)
        rates->studies[i].requested = listed->rates[i];
    struct sampled_run unsampled = {0};
    bool done = true, unhurried = request->runs || request->seconds > 0;
    double start = clock_seconds();
    while (done && rates->runs < rates->wanted_runs &&
           (unhurried || has_time_for_more(rates, start)))
        done = run_each_rate(workload, request->seconds, rates, &unsampled, error);
    if (!rates->runs)
        rates->count = 0;
    for (size_t i = 0; i < rates->count; i++)
        rate_study_summarise(&rates->studies[i]);
    rates->cpu_share = unsampled.sum.seconds / unsampled.elapsed;
    return done;
}

void rates_free(struct rates *rates) {
    for (size_t i = 0; i < rates->count; i++) {
        vector_free(&rates->studies[i].runs);
        vector_free(&rates->studies[i].slowdowns);
        vector_free(&rates->studies[i].curve);
    }
}
