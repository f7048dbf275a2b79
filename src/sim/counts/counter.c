#include "sim/counts/counter.h"

#include <string.h>

void counters_add(struct counters *sum, const struct counters *more) {
    for (enum counter_group group = 0; group < COUNTER_GROUPS; group++)
        for (unsigned counter = 0; counter < GROUP_COUNTERS; counter++)
            sum->count[group][counter] += more->count[group][counter];
}

void counters_drop_classes(struct counters *counters) {
    for (enum cache_level level = 0; level < CACHE_LEVELS; level++)
        memset(&counters->count[GROUP_DETAIL + level][DETAIL_CLASSES], 0,
               MISS_CLASSES * sizeof(uint64_t));
}

// `lookups` are the level's own, and it adds to those `below`.
static void convert_cache(const struct counters *counters, enum cache_level level, bool has_victims,
                          const uint64_t *lookups, uint64_t *below, uint64_t *out) {
    const uint64_t *own = counters->count[GROUP_LEVEL + level];
    const uint64_t *detail = counters->count[GROUP_DETAIL + level];
    out[CACHE_READS] = lookups[ORIGIN_READ];
    out[CACHE_WRITES] = lookups[ORIGIN_WRITE];
    for (enum origin origin = 0; origin < ORIGINS; origin++) {
        out[CACHE_ACCESSES] += lookups[origin];
        out[CACHE_MISSES] += out[CACHE_READ_MISSES + origin] = own[LEVEL_MISSES + origin];
        below[origin] +=
            (has_victims ? 0 : own[LEVEL_MISSES + origin]) + detail[DETAIL_FURTHER_BELOW + origin];
    }
    out[CACHE_EVICTIONS] = own[LEVEL_EVICTIONS];
    out[CACHE_WRITEBACKS] = own[LEVEL_WRITEBACKS];
    out[CACHE_PREFETCHES] = own[LEVEL_PREFETCHES];
    out[CACHE_VICTIM_HITS] = detail[DETAIL_VICTIM_HITS];
    for (enum miss_class kind = 0; kind < MISS_CLASSES; kind++)
        out[CACHE_COLD + kind] = detail[DETAIL_CLASSES + kind];
}

static void convert_caches(const struct counters *counters, const struct machine *machine,
                           uint64_t *out) {
    const uint64_t *further = counters->count[GROUP_ACCESSES] + ACCESS_FURTHER_LINES;
    uint64_t lookups[CACHE_LEVELS + 1][ORIGINS] = {0};
    uint64_t *data = lookups[machine_first_data_level(machine)];
    data[ORIGIN_READ] = out[METRIC_LOADS] + further[ORIGIN_READ];
    data[ORIGIN_WRITE] = out[METRIC_STORES] + further[ORIGIN_WRITE];
    lookups[machine_first_fetch_level(machine)][ORIGIN_FETCH] =
        out[METRIC_INSTRUCTIONS] + further[ORIGIN_FETCH];
    for (enum cache_level level = 0; level < CACHE_LEVELS; level++)
        if (machine_has_cache(machine, level))
            convert_cache(counters, level, machine->caches[level].victims, lookups[level],
                          lookups[machine_level_below(machine, level)],
                          out + METRIC_CACHE(level, 0));
}

static void convert_traffic(const struct counters *counters, const struct machine *machine,
                            uint64_t *out) {
    const uint64_t *traffic = counters->count[GROUP_TRAFFIC];
    out[METRIC_MEMORY_READS] = traffic[TRAFFIC_FURTHER_READS];
    out[METRIC_MEMORY_WRITES] = traffic[TRAFFIC_FURTHER_WRITES];
    out[METRIC_INVALIDATIONS] = traffic[TRAFFIC_INVALIDATIONS];
    out[METRIC_UPGRADES] = traffic[TRAFFIC_UPGRADES];
    for (enum cache_level level = 0; level < CACHE_LEVELS; level++) {
        const uint64_t *cache = out + METRIC_CACHE(level, 0);
        if (machine_level_below(machine, level) < CACHE_LEVELS)
            continue;
        if (machine_fills_every_miss(machine, level))
            out[METRIC_MEMORY_READS] += cache[CACHE_MISSES] + cache[CACHE_PREFETCHES];
        out[METRIC_MEMORY_WRITES] += cache[CACHE_WRITEBACKS];
    }
}

static void convert_tlbs(const struct counters *counters, const struct machine *machine,
                         uint64_t *out) {
    const uint64_t *accesses = counters->count[GROUP_ACCESSES];
    uint64_t lookups[TLB_LEVELS] = {
        out[METRIC_INSTRUCTIONS] + accesses[ACCESS_FURTHER_FETCH_PAGES],
        out[METRIC_LOADS] + out[METRIC_STORES] + accesses[ACCESS_FURTHER_DATA_PAGES],
    };
    uint64_t misses[TLB_LEVELS] = {[LEVEL_STLB] = counters->count[GROUP_STLB][STLB_MISSES]};
    for (enum cache_level level = 0; level < CACHE_LEVELS; level++) {
        misses[LEVEL_ITLB] += counters->count[GROUP_LEVEL + level][LEVEL_ITLB_MISSES];
        misses[LEVEL_DTLB] += counters->count[GROUP_LEVEL + level][LEVEL_DTLB_MISSES];
    }
    for (enum tlb_level level = 0; level < TLB_LEVELS; level++) {
        uint64_t passed_on = level == LEVEL_ITLB && machine->data_only ? 0 : lookups[level];
        if (machine->tlbs[level].entries) {
            out[METRIC_TLB(level, TLB_ACCESSES)] = lookups[level];
            out[METRIC_TLB(level, TLB_MISSES)] = passed_on = misses[level];
        }
        lookups[LEVEL_STLB] += passed_on;
    }
}

void counters_to_metrics(const struct counters *counters, const struct machine *machine,
                         struct metrics *metrics) {
    uint64_t *out = memset(metrics->count, 0, sizeof metrics->count);
    out[METRIC_INSTRUCTIONS] = counters->count[GROUP_RETIRED][RETIRED_INSTRUCTIONS];
    out[METRIC_LOADS] = counters->count[GROUP_RETIRED][RETIRED_LOADS];
    out[METRIC_STORES] = counters->count[GROUP_RETIRED][RETIRED_STORES];
    out[METRIC_SPLITS] = counters->count[GROUP_ACCESSES][ACCESS_SPLITS];
    out[METRIC_REP_LOADS] = counters->count[GROUP_ACCESSES][ACCESS_REP_LOADS];
    out[METRIC_REP_STORES] = counters->count[GROUP_ACCESSES][ACCESS_REP_STORES];
    convert_caches(counters, machine, out);
    convert_traffic(counters, machine, out);
    convert_tlbs(counters, machine, out);
}

bool counter_is_in_metric(enum counter_group group, unsigned counter, enum metric metric,
                          const struct machine *machine) {
    struct counters one = {0};
    struct metrics metrics;
    one.count[group][counter] = 1;
    counters_to_metrics(&one, machine, &metrics);
    return metrics.count[metric];
}
