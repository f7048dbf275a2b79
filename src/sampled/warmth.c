#include "sampled/warmth.h"

#include <math.h>

uint64_t warmth_capacity(const struct machine *machine, unsigned level) {
    if (level >= CACHE_LEVELS)
        return machine->tlbs[level - CACHE_LEVELS].entries;
    const struct machine_cache *cache = &machine->caches[level];
    return machine_has_cache(machine, level) ? cache->size / cache->line : 0;
}

enum cache_level warmth_level(const struct machine *machine) {
    return machine_has_cache(machine, LEVEL_L2) ? LEVEL_L2 : LEVEL_L1D;
}

// A level that is refilled to some share acts like one of that share of its size. Misses seldom
// fall faster than the size rises.
void warmth_add(struct warmth *warmth, const struct machine *machine, unsigned level,
                uint64_t weight, uint64_t refills, const struct metrics *measured) {
    double misses = (double)measured->count[bounded_misses(level)];
    double hits = fmax(0, (double)measured->count[bounded_accesses(level)] - misses);
    struct level_doubt *doubt = &warmth->levels[level];
    doubt->hits += (double)weight * hits;
    if (!(misses > 0))
        return;
    double refilled =
        fmin(1, ((double)refills + misses / 2) / (double)warmth_capacity(machine, level));
    doubt->misses += (double)weight * misses;
    doubt->false_misses += (double)weight * misses * (1 - refilled);
}

double warmth_false_misses(const struct warmth *warmth, unsigned level) {
    const struct level_doubt *doubt = &warmth->levels[level];
    return doubt->misses > 0 ? doubt->false_misses / doubt->misses : 0;
}

// Old lines that a gap would have evicted err the other way, by less.
double warmth_false_hits(const struct warmth *warmth, unsigned level) {
    const struct level_doubt *doubt = &warmth->levels[level];
    double refilled = 1 - warmth_false_misses(warmth, level);
    return doubt->hits > 0 ? fmin(1, doubt->misses * (1 / sqrt(refilled) - 1) / doubt->hits) : 0;
}
