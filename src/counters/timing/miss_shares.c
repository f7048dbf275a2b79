#include "counters/timing/miss_shares.h"

#include "counters/timing/calibrate.h"

#include <math.h>

enum {
    PROBE_SAMPLES = 4096,
    LARGEST_PROBE = 256 << 20,
};

// The tolerances are fixed from the errors on known answers, which docs/timing.md has.
const struct timed_level_facts timed_levels[TIMED_LEVELS] = {
    {"l1d", "l2", METRIC_CACHE(LEVEL_L1D, CACHE_READ_MISSES), 0.15, HIERARCHY_CACHES, 0},
    {"l2", "l3", METRIC_CACHE(LEVEL_L2, CACHE_READ_MISSES), 0.05, HIERARCHY_CACHES, 1},
    {"l3", "memory", METRIC_CACHE(LEVEL_L3, CACHE_READ_MISSES), 0.05, HIERARCHY_CACHES, 2},
    {"dtlb", "stlb", METRIC_TLB(LEVEL_DTLB, TLB_MISSES), 0.15, HIERARCHY_TLBS, 0},
    {"stlb", "a page walk", METRIC_TLB(LEVEL_STLB, TLB_MISSES), 0.05, HIERARCHY_TLBS, 1},
};

struct load_levels load_levels_open(const struct timed_loads *timed) {
    struct load_levels levels;
    for (enum hierarchy hierarchy = 0; hierarchy < HIERARCHIES; hierarchy++)
        levels.mixtures[hierarchy] =
            mixture_new(timed->calibrations.items, timed->calibrations.count, hierarchy);
    return levels;
}

void load_levels_close(struct load_levels *levels) {
    for (enum hierarchy hierarchy = 0; hierarchy < HIERARCHIES; hierarchy++)
        mixture_delete(levels->mixtures[hierarchy]);
}

void load_set_add(struct load_set *set, const struct load_sample *sample) {
    for (enum hierarchy hierarchy = 0; hierarchy < HIERARCHIES; hierarchy++)
        vector_push(&set->delays[hierarchy], sample->delays[hierarchy]);
}

void load_set_free(struct load_set *set) {
    for (enum hierarchy hierarchy = 0; hierarchy < HIERARCHIES; hierarchy++)
        vector_free(&set->delays[hierarchy]);
}

struct miss_shares miss_shares_of(const struct load_levels *levels, const struct load_set *set) {
    static const enum timed_level firsts[HIERARCHIES] = {TIMED_L1D, TIMED_DTLB};
    struct fitted_share fitted[TIMED_LEVELS];
    for (enum hierarchy hierarchy = 0; hierarchy < HIERARCHIES; hierarchy++)
        mixture_fit(levels->mixtures[hierarchy], set->delays[hierarchy].items, load_set_count(set),
                    &fitted[firsts[hierarchy]]);
    struct miss_shares shares;
    for (enum timed_level level = 0; level < TIMED_LEVELS; level++) {
        shares.of[level] = fitted[level].share;
        shares.bias[level] = fitted[level].bias;
    }
    return shares;
}

struct miss_shares miss_shares_in_total(const struct timed_loads *timed) {
    struct load_levels levels = load_levels_open(timed);
    struct load_set set = {0};
    vector_each (sample, &timed->samples)
        load_set_add(&set, sample);
    struct miss_shares shares = miss_shares_of(&levels, &set);
    load_set_free(&set);
    load_levels_close(&levels);
    return shares;
}

// A cache that keeps C bytes serves C / size of the loads at random in a larger buffer.
uint64_t usable_l3(const struct load_levels *levels, uint64_t l2_size, uint64_t nominal) {
    for (uint64_t size = 4 * l2_size; size && size <= 2 * nominal && size <= LARGEST_PROBE;
         size *= 2) {
        delay_list delays = time_random_loads(size, PROBE_SAMPLES);
        struct fitted_share missed[MOST_LEVELS];
        mixture_fit(levels->mixtures[HIERARCHY_CACHES], delays.items, delays.count, missed);
        vector_free(&delays);
        double share = missed[timed_levels[TIMED_L3].level].share.value,
               kept = (1 - share) * (double)size;
        if (!(share < 0.4))
            return kept < 0.9 * (double)nominal ? (uint64_t)fmax(kept, (double)l2_size) : 0;
    }
    return 0;
}
