// What the model counts as it runs. Metrics are sums of these counters.
#pragma once

#include "sim/metric.h"

// Why a line is looked up.
enum origin {
    ORIGIN_READ,
    ORIGIN_WRITE,
    ORIGIN_FETCH,
};

// Each cache has these eight, so that one addition to a tally's word counts a whole lookup.
enum level_counter {
    LEVEL_LOOKUPS = 0, // plus an origin; without the first lookup of an instruction or access
    LEVEL_MISSES = 3,  // plus an origin
    LEVEL_EVICTIONS = 6,
    LEVEL_WRITEBACKS = 7,
    LEVEL_COUNTERS = 8,
};

enum miss_class {
    MISS_COLD,
    MISS_CAPACITY,
    MISS_CONFLICT,
    MISS_COHERENCE,
    MISS_CLASSES
};

enum {
    COUNTER_CLASSES = CACHE_LEVELS * LEVEL_COUNTERS,                    // by level, then by class
    COUNTER_PREFETCHES = COUNTER_CLASSES + CACHE_LEVELS * MISS_CLASSES, // by level
    COUNTER_TLB_MISSES = COUNTER_PREFETCHES + CACHE_LEVELS,             // by level
    COUNTER_SPLITS = COUNTER_TLB_MISSES + TLB_LEVELS,
    COUNTER_FURTHER_FETCH_PAGES, // past the first of an instruction
    COUNTER_FURTHER_DATA_PAGES,  // past the first of an access
    COUNTER_INSTRUCTIONS,
    COUNTER_LOADS,
    COUNTER_STORES,
    COUNTER_REP_LOADS,
    COUNTER_REP_STORES,
    COUNTERS = 64
};
_Static_assert(COUNTER_REP_STORES < COUNTERS - 1, "a tally has one byte to spare");

struct counters {
    uint64_t count[COUNTERS];
};

static inline unsigned counter_of(enum cache_level level, unsigned which) {
    return level * LEVEL_COUNTERS + which;
}

void counters_to_metrics(const struct counters *counters, const struct machine *machine,
                         struct metrics *metrics);
// A bit for each counter that adds to the metric.
uint64_t counters_of_metric(enum metric metric, const struct machine *machine);
