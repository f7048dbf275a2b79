#include "time_model/costs.h"

#include <math.h>

// Cycles that differ too little between CPUs, or are too rare, to be keys.
enum {
    MULTIPLY = 3,
    FLOAT_DIVIDE = 14,
    ATOMIC = 15,
    SERIALISING = 80,
};

static uint32_t within(double value, uint32_t least, uint32_t most) {
    return (uint32_t)fmin(fmax(value, least), most);
}

static uint64_t line_interval(const struct machine *machine, uint32_t bandwidth) {
    return (uint64_t)machine->caches[LEVEL_L1D].line * CYCLE * machine->timing.frequency /
           bandwidth;
}

static void add_waits(struct costs *costs, const struct machine *machine) {
    const struct machine_timing *timing = &machine->timing;
    uint64_t latency = 0;
    for (enum cache_level level = LEVEL_L2; level < CACHE_LEVELS; level++) {
        if (!machine_has_cache(machine, level))
            continue;
        costs->latency[level - LEVEL_L2] = latency += machine->caches[level].latency;
        costs->interval[level - LEVEL_L2] =
            line_interval(machine, level == LEVEL_L2 ? timing->l2_bandwidth : timing->l3_bandwidth);
    }
    costs->latency[WAIT_MEMORY] = latency + machine->memory_latency;
    costs->interval[WAIT_MEMORY] = line_interval(machine, timing->memory_bandwidth);
    if (machine->tlbs[LEVEL_STLB].entries)
        costs->latency[WAIT_STLB] = machine->tlbs[LEVEL_STLB].latency;
    costs->interval[WAIT_STLB] = CYCLE;
    costs->latency[WAIT_WALK] = costs->latency[WAIT_STLB] + machine->walk_latency;
    costs->interval[WAIT_WALK] = (uint64_t)machine->walk_latency * CYCLE / timing->parallel_walks;
}

struct costs costs_of(const struct machine *machine) {
    const struct machine_timing *timing = &machine->timing;
    // The smaller queues and the units are in about these proportions on every recent core.
    struct costs costs = {
        .slot = later(1, CYCLE * CYCLE / timing->width),
        .execute = {[OPERATION_SIMPLE] = CYCLE,
                    [OPERATION_MULTIPLY] = MULTIPLY * CYCLE,
                    [OPERATION_FLOAT] = timing->floating,
                    [OPERATION_DIVIDE] = timing->divide,
                    [OPERATION_FLOAT_DIVIDE] = FLOAT_DIVIDE * CYCLE,
                    [OPERATION_ATOMIC] = ATOMIC * CYCLE,
                    [OPERATION_SERIALISING] = SERIALISING * CYCLE},
        .hit = machine->caches[LEVEL_L1D].latency,
        .forward = timing->forward,
        .mispredict = timing->mispredict,
        .window = within(timing->window, 1, MOST_IN_WINDOW),
        .parallel_misses = within(timing->parallel_misses, 1, MOST_PARALLEL_MISSES),
        .streams = within(timing->prefetch_streams, 1, MOST_STREAMS),
        .lines_ahead = within(timing->prefetch_distance, 0, MOST_AHEAD),
        .largest_stride = timing->prefetch_stride,
        .line_shift = number_log2(machine->caches[LEVEL_L1D].line),
    };
    costs.arithmetic_slot = costs.slot * 4 / 3;
    costs.access_slot = costs.slot * 2;
    costs.loads = within(0.35 * costs.window, 1, MOST_IN_WINDOW);
    costs.stores = within(0.25 * costs.window, 1, MOST_IN_WINDOW);
    costs.unstarted = within(0.4 * costs.window, 1, MOST_IN_WINDOW);
    add_waits(&costs, machine);
    costs.sets = within(machine_cache_sets(&machine->caches[LEVEL_L1D]), 1, MOST_SETS);
    // A cache of one set does not come from a real core.
    costs.set_interval = costs.sets > 1 ? costs.latency[WAIT_L2] : 0;
    return costs;
}
