// What the model counts as it runs. Metrics are sums of these counters.
//
// Counters come in *groups* of eight. A lookup packs what it has to count in one group into a word,
// a byte for each counter, so that one addition counts it all.
#pragma once

#include "sim/counts/metric.h"

// Why a line is looked up.
enum origin {
    ORIGIN_READ,
    ORIGIN_WRITE,
    ORIGIN_FETCH,
    ORIGINS
};

enum miss_class {
    MISS_COLD,
    MISS_CAPACITY,
    MISS_CONFLICT,
    MISS_COHERENCE,
    MISS_CLASSES
};

// One thread of the simulator counts in each group.
enum counter_group {
    GROUP_LEVEL = 0,             // plus a cache level
    GROUP_DETAIL = CACHE_LEVELS, // likewise
    GROUP_STLB = 2 * CACHE_LEVELS,
    GROUP_TRAFFIC,
    GROUP_ACCESSES,
    GROUP_RETIRED,
    COUNTER_GROUPS,
    GROUP_COUNTERS = 8,
};

// A level's lookups are not counted: each load, store and instruction makes one in its first level,
// and each miss makes one below. Only the *further* ones are, and all that pass a victim cache.
// Likewise memory is read for each miss and prefetch of a last level that machine_fills_every_miss,
// and written for each write-back.
enum {
    // In GROUP_LEVEL.
    LEVEL_MISSES = 0, // plus an origin
    LEVEL_EVICTIONS = ORIGINS,
    LEVEL_WRITEBACKS,
    LEVEL_PREFETCHES,
    LEVEL_DTLB_MISSES, // beside a first level, since they often miss together
    LEVEL_ITLB_MISSES,
    // In GROUP_DETAIL.
    DETAIL_CLASSES = 0,                  // plus a class
    DETAIL_FURTHER_BELOW = MISS_CLASSES, // plus an origin
    DETAIL_VICTIM_HITS = DETAIL_FURTHER_BELOW + ORIGINS,
    // In GROUP_STLB.
    STLB_MISSES = 0,
    // In GROUP_TRAFFIC.
    TRAFFIC_FURTHER_READS = 0,
    TRAFFIC_FURTHER_WRITES,
    TRAFFIC_INVALIDATIONS,
    TRAFFIC_UPGRADES,
    // In GROUP_ACCESSES.
    ACCESS_FURTHER_LINES = 0, // plus an origin
    ACCESS_FURTHER_DATA_PAGES = ORIGINS,
    ACCESS_FURTHER_FETCH_PAGES,
    ACCESS_SPLITS,
    ACCESS_REP_LOADS,
    ACCESS_REP_STORES,
    // In GROUP_RETIRED.
    RETIRED_INSTRUCTIONS = 0,
    RETIRED_LOADS,
    RETIRED_STORES,
};

struct counters {
    uint64_t count[COUNTER_GROUPS][GROUP_COUNTERS];
};

// In a packed word, the bit above which a counter must not rise before it is unpacked.
#define PACKED_HIGH_BITS 0x8080808080808080

#define PACKED_ONE(counter) ((uint64_t)1 << 8 * (counter))

static inline bool packed_is_full(uint64_t packed) {
    return __builtin_expect(!!(packed & PACKED_HIGH_BITS), 0);
}

// Adds each byte to its own full-width counter.
static inline void packed_unpack(uint64_t packed, uint64_t counts[GROUP_COUNTERS]) {
    for (; packed; packed >>= 8)
        *counts++ += packed & 0xff;
}

void counters_add(struct counters *sum, const struct counters *more);
// For a machine that shares its first levels with one under --why.
void counters_drop_classes(struct counters *counters);
void counters_to_metrics(const struct counters *counters, const struct machine *machine,
                         struct metrics *metrics);
// Whether the counter adds to the metric.
bool counter_is_in_metric(enum counter_group group, unsigned counter, enum metric metric,
                          const struct machine *machine);
