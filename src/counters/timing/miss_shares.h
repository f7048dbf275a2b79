// The share of a set of timed loads that missed each cache and TLB.
#pragma once

#include "counters/timing/mixture.h"
#include "sim/counts/metric.h"

enum timed_level {
    TIMED_L1D,
    TIMED_L2,
    TIMED_L3,
    TIMED_DTLB,
    TIMED_STLB,
    TIMED_LEVELS
};

struct timed_level_facts {
    const char *name, *below; // as in "l3" and "memory"
    enum metric metric;       // what the model calls its misses
    double tolerance;         // as a share of the loads
    enum hierarchy hierarchy;
    unsigned level; // in it
};

extern const struct timed_level_facts timed_levels[TIMED_LEVELS];

struct load_levels {
    struct mixture *mixtures[HIERARCHIES];
};

struct load_levels load_levels_open(const struct timed_loads *timed);
void load_levels_close(struct load_levels *levels);

// Some samples. All zeroes has none.
struct load_set {
    delay_list delays[HIERARCHIES];
};

void load_set_add(struct load_set *set, const struct load_sample *sample);
void load_set_free(struct load_set *set);

static inline size_t load_set_count(const struct load_set *set) {
    return set->delays[0].count;
}

struct miss_shares {
    struct estimate of[TIMED_LEVELS]; // NAN where the clock cannot tell
    double bias[TIMED_LEVELS];        // as in struct fitted_share
};

struct miss_shares miss_shares_of(const struct load_levels *levels, const struct load_set *set);
// Of all the samples.
struct miss_shares miss_shares_in_total(const struct timed_loads *timed);

// Probes how much of the last level one thread can keep, which other guests and processes reduce.
// 0 if it keeps about all of `nominal` bytes, or if that cannot be told.
uint64_t usable_l3(const struct load_levels *levels, uint64_t l2_size, uint64_t nominal);
