// How wrong the windows' misses may be because part of a gap was not warmed. A level that has been
// refilled since then is not affected. The smaller the share that has, the less its misses tell.
#pragma once

#include "sampled/estimates.h"

// Sums over the windows, by their weights. All zeroes is an empty one.
struct warmth {
    struct level_doubt {
        double misses, hits;
        double false_misses; // at most
    } levels[BOUNDED_LEVELS];
};

// In lines or entries; 0 if the machine lacks it.
uint64_t warmth_capacity(const struct machine *machine, unsigned level);
// The largest that can always be warmed.
enum cache_level warmth_level(const struct machine *machine);
// For one copy of a level: a thread's own, or the one that they share.
void warmth_add(struct warmth *warmth, const struct machine *machine, unsigned level,
                uint64_t weight, uint64_t refills, const struct metrics *measured);
// The shares of a level's misses, and of its hits, that may be false.
double warmth_false_misses(const struct warmth *warmth, unsigned level);
double warmth_false_hits(const struct warmth *warmth, unsigned level);
