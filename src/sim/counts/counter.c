#include "sim/counts/counter.h"

#include <string.h>

static void convert_cache(const uint64_t *count, const struct machine *machine,
                          enum cache_level level, uint64_t *out) {
    const uint64_t *own = count + counter_of(level, 0);
    bool first_for_data = level == machine_first_data_level(machine);
    bool first_for_fetches = level == machine_first_fetch_level(machine);
    out[CACHE_READS] = own[ORIGIN_READ] + (first_for_data ? count[COUNTER_LOADS] : 0);
    out[CACHE_WRITES] = own[ORIGIN_WRITE] + (first_for_data ? count[COUNTER_STORES] : 0);
    out[CACHE_ACCESSES] = out[CACHE_READS] + out[CACHE_WRITES] + own[ORIGIN_FETCH] +
                          (first_for_fetches ? count[COUNTER_INSTRUCTIONS] : 0);
    for (enum origin origin = ORIGIN_READ; origin <= ORIGIN_FETCH; origin++) {
        out[CACHE_READ_MISSES + origin] = own[LEVEL_MISSES + origin];
        out[CACHE_MISSES] += own[LEVEL_MISSES + origin];
    }
    out[CACHE_EVICTIONS] = own[LEVEL_EVICTIONS];
    out[CACHE_WRITEBACKS] = own[LEVEL_WRITEBACKS];
    out[CACHE_PREFETCHES] = count[COUNTER_PREFETCHES + level];
    for (enum miss_class kind = 0; kind < MISS_CLASSES; kind++)
        out[CACHE_COLD + kind] = count[COUNTER_CLASSES + level * MISS_CLASSES + kind];
}

static void convert_tlbs(const uint64_t *count, const struct machine *machine, uint64_t *out) {
    uint64_t lookups[TLB_LEVELS] = {
        count[COUNTER_INSTRUCTIONS] + count[COUNTER_FURTHER_FETCH_PAGES],
        count[COUNTER_LOADS] + count[COUNTER_STORES] + count[COUNTER_FURTHER_DATA_PAGES],
    };
    for (enum tlb_level level = 0; level < TLB_LEVELS; level++) {
        uint64_t passed_on = lookups[level];
        if (machine->tlbs[level].entries) {
            out[METRIC_TLB(level, TLB_ACCESSES)] = lookups[level];
            out[METRIC_TLB(level, TLB_MISSES)] = passed_on = count[COUNTER_TLB_MISSES + level];
        }
        lookups[LEVEL_STLB] += passed_on;
    }
}

void counters_to_metrics(const struct counters *counters, const struct machine *machine,
                         struct metrics *metrics) {
    const uint64_t *count = counters->count;
    uint64_t *out = memset(metrics->count, 0, sizeof metrics->count);
    out[METRIC_INSTRUCTIONS] = count[COUNTER_INSTRUCTIONS];
    out[METRIC_LOADS] = count[COUNTER_LOADS];
    out[METRIC_STORES] = count[COUNTER_STORES];
    out[METRIC_SPLITS] = count[COUNTER_SPLITS];
    out[METRIC_REP_LOADS] = count[COUNTER_REP_LOADS];
    out[METRIC_REP_STORES] = count[COUNTER_REP_STORES];
    for (enum cache_level level = 0; level < CACHE_LEVELS; level++)
        if (machine_has_cache(machine, level))
            convert_cache(count, machine, level, out + METRIC_CACHE(level, 0));
    convert_tlbs(count, machine, out);
}

uint64_t counters_of_metric(enum metric metric, const struct machine *machine) {
    uint64_t bits = 0;
    for (unsigned counter = 0; counter < COUNTERS; counter++) {
        struct counters one = {0};
        struct metrics metrics;
        one.count[counter] = 1;
        counters_to_metrics(&one, machine, &metrics);
        bits |= (uint64_t)(metrics.count[metric] != 0) << counter;
    }
    return bits;
}
