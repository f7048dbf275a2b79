#include "time_model/extrapolate.h"

#include "base/apportion.h"

#include <math.h>

enum {
    // A site with so many samples has its full say in the typical cost.
    ENOUGH_EVENTS = 8
};

struct extrapolation {
    const struct machine *machine;
    const struct costs *costs;
    double typical[SAMPLED_COSTS]; // for each event
};

static double rate_of(const struct cost_sample *sample) {
    return sample->events ? (double)sample->weighted_cost / (double)sample->weighted_events : 0;
}

// Over the sites and not their events, of which one stream may have nearly all. The sums are
// integers, since the sites' order varies.
static void find_typical_costs(struct extrapolation *run, const struct samples *samples) {
    uint64_t sums[SAMPLED_COSTS] = {0}, votes[SAMPLED_COSTS] = {0};
    vector_each (site, &samples->sites)
        for (unsigned which = 0; which < SAMPLED_COSTS; which++) {
            const struct cost_sample *sample = &site->samples.of[which];
            uint64_t own = sample->events < ENOUGH_EVENTS ? sample->events : ENOUGH_EVENTS;
            sums[which] += own * (uint64_t)(rate_of(sample) * CYCLE);
            votes[which] += own;
        }
    for (unsigned which = 0; which < SAMPLED_COSTS; which++)
        if (votes[which])
            run->typical[which] = (double)sums[which] / CYCLE / (double)votes[which];
        else if (which >= SAMPLED_WAIT)
            run->typical[which] = (double)run->costs->latency[which - SAMPLED_WAIT];
}

// For the events that were not modelled, the typical cost counts as one more sample.
static double cost_of(const struct extrapolation *run, const struct cost_samples *samples,
                      unsigned which, uint64_t events) {
    double own = rate_of(&samples->of[which]);
    double seen = fmin((double)samples->of[which].events, (double)events);
    double unseen = (own * seen + run->typical[which]) / (seen + 1);
    return own * seen + unseen * ((double)events - seen);
}

// The fetch unit runs ahead of the core, and prefetches, which hides about half of a miss.
static double fetch_ticks(const struct extrapolation *run, const uint64_t *counts) {
    const struct machine *machine = run->machine;
    uint64_t latency = 0;
    double ticks =
        (double)counts[METRIC_TLB(LEVEL_ITLB, TLB_MISSES)] * (double)run->costs->latency[WAIT_STLB];
    for (enum cache_level level = machine_first_fetch_level(machine); level < CACHE_LEVELS;) {
        uint64_t misses = counts[METRIC_CACHE(level, CACHE_FETCH_MISSES)];
        level = machine_level_below(machine, level);
        uint64_t below = run->costs->latency[level - LEVEL_L2];
        ticks += (double)misses * (double)(below - latency);
        latency = below;
    }
    return ticks / 2;
}

// Fills all but METRIC_TIME_MEMORY, and leaves METRIC_TIME without the parts that have a metric.
static void estimate(const struct extrapolation *run, const struct sampled_site *sampled,
                     const uint64_t *counts, uint64_t branches, double *out) {
    // A `rep` is not modelled in a window, and streams its lines.
    bool streams = sampled->repeat_ticks && !sampled->samples.of[SAMPLED_CORE].events;
    out[METRIC_TIME] = fetch_ticks(run, counts) + (double)sampled->repeat_ticks;
    if (!streams)
        out[METRIC_TIME] +=
            cost_of(run, &sampled->samples, SAMPLED_CORE, counts[METRIC_INSTRUCTIONS]);
    for (enum wait wait = 0; wait < WAITS; wait++) {
        uint64_t events = wait_count(counts, run->machine, wait);
        out[wait_metric(wait)] +=
            streams ? (double)events * (double)run->costs->interval[wait]
                    : cost_of(run, &sampled->samples, SAMPLED_WAIT + wait, events);
    }
    out[METRIC_TIME_FAULTS] = (double)sampled->fault_ticks;
    for (enum metric metric = METRIC_TIME; metric_is_time(metric); metric++)
        out[metric] /= run->machine->timing.frequency; // ticks in a nanosecond
    out[METRIC_BRANCHES] = (double)branches;
    out[METRIC_BRANCH_MISSES] = cost_of(run, &sampled->samples, SAMPLED_BRANCH_MISSES, branches);
}

// Most sites take less than a nanosecond in all. Each is rounded by a threshold that depends on its
// place alone, so that their sum is unbiased, and the same in every run.
static void add_site(const struct extrapolation *run, const struct samples *samples,
                     struct sim_result *result, size_t index, uint64_t *times) {
    static const struct sampled_site unsampled;
    struct stream_site place;
    struct metrics metrics;
    sim_result_site(result, index, &place, &metrics);
    const struct sampled_site *sampled = samples_find_site(samples, &place);
    uint64_t *counts = metrics.count, seed = place.offset;
    double exact[METRIC_COUNT] = {0}, threshold = ldexp((double)(number_random(&seed) >> 40), -24);
    estimate(run, sampled ? sampled : &unsampled, counts,
             samples_is_branch(samples, &place) ? counts[METRIC_INSTRUCTIONS] : 0, exact);
    for (enum metric metric = METRIC_TIME; metric < METRIC_COUNT; metric++)
        counts[metric] = (uint64_t)(exact[metric] + threshold);
    time_add_up(counts);
    for (enum metric metric = METRIC_TIME; metric < METRIC_COUNT; metric++)
        result->totals.count[metric] += times[metric - METRIC_TIME] = counts[metric];
}

// Each thread's own estimate gives its share of the sites' sum.
static void add_threads(const struct extrapolation *run, const struct samples *samples,
                        struct sim_result *result) {
    size_t count = result->threads.count;
    double(*own)[METRIC_COUNT] = memory_new(count, sizeof *own);
    for (size_t i = 0; i < count && i < samples->threads.count; i++) {
        const struct sampled_thread *thread = &samples->threads.items[i];
        struct sampled_site whole = {
            .samples = thread->samples, thread->fault_ticks, thread->repeat_ticks};
        estimate(run, &whole, result->threads.items[i].totals.count, thread->branches, own[i]);
    }
    for (enum metric metric = METRIC_TIME; metric < METRIC_COUNT; metric++) {
        struct apportioning shares = {time_own_part(result->totals.count, metric), 0};
        for (size_t i = 0; i < count; i++)
            shares.weight += own[i][metric];
        for (size_t i = 0; i < count; i++)
            result->threads.items[i].totals.count[metric] =
                apportion(&shares, own[i][metric], i + 1 == count);
    }
    vector_each (thread, &result->threads)
        time_add_up(thread->totals.count);
    free(own);
}

void extrapolate(const struct samples *samples, const struct costs *costs,
                 struct sim_result *result) {
    struct extrapolation run = {&result->machine, costs, {0}};
    find_typical_costs(&run, samples);
    uint64_t(*times)[TIME_METRICS] = memory_new(result->site_count + 1, sizeof *times);
    for (size_t i = 0; i < result->site_count; i++)
        add_site(&run, samples, result, i, times[i]);
    result->site_times = times;
    add_threads(&run, samples, result);
}
