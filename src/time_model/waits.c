#include "time_model/waits.h"

static uint64_t data_misses(const uint64_t *metrics, enum cache_level level) {
    return metrics[METRIC_CACHE(level, CACHE_READ_MISSES)] +
           metrics[METRIC_CACHE(level, CACHE_WRITE_MISSES)];
}

static uint64_t lines_from(const uint64_t *metrics, const struct machine *machine,
                           enum cache_level source) {
    uint64_t left = data_misses(metrics, LEVEL_L1D);
    for (enum cache_level level = LEVEL_L2; level < CACHE_LEVELS; level++) {
        uint64_t missed = machine_has_cache(machine, level) ? data_misses(metrics, level) : left;
        missed = missed < left ? missed : left;
        if (level == source)
            return left - missed;
        left = missed;
    }
    return left;
}

uint64_t wait_count(const uint64_t *metrics, const struct machine *machine, enum wait wait) {
    if (wait < WAIT_STLB)
        return lines_from(metrics, machine, LEVEL_L2 + (unsigned)wait);
    // The STLB's misses include those of fetches.
    uint64_t misses = metrics[METRIC_TLB(LEVEL_DTLB, TLB_MISSES)];
    uint64_t walks = metrics[METRIC_TLB(LEVEL_STLB, TLB_MISSES)];
    walks = walks < misses && machine->tlbs[LEVEL_STLB].entries ? walks : misses;
    return wait == WAIT_WALK ? walks : misses - walks;
}

uint64_t time_own_part(const uint64_t *metrics, enum metric metric) {
    if (metric == METRIC_TIME)
        return metrics[METRIC_TIME] - metrics[METRIC_TIME_MEMORY] - metrics[METRIC_TIME_FAULTS];
    return metric == METRIC_TIME_MEMORY ? 0 : metrics[metric];
}

void time_add_up(uint64_t *metrics) {
    for (enum metric metric = METRIC_TIME_L2; metric <= METRIC_TIME_TLB; metric++)
        metrics[METRIC_TIME_MEMORY] += metrics[metric];
    metrics[METRIC_TIME] += metrics[METRIC_TIME_MEMORY] + metrics[METRIC_TIME_FAULTS];
}
