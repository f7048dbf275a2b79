// Static re-reference interval prediction: a line's distance is 2 when it is filled and 0 after a
// hit. The victim is the lowest way at 3; until there is one, all distances rise.
//
// A slot's word holds its distance, below the age that it had when that was written. Another age
// means that there was a hit since. Ways before the set's cursor are known to be below 3.
#include "sim/cache/policy.h"

enum {
    INSERTED = 2,
    DISTANT = 3,
    DISTANCE_BITS = 2
};

static uint64_t distance_of(const struct cache *cache, size_t slot) {
    uint64_t word = cache->policy_words[slot];
    return word >> DISTANCE_BITS == cache->slots.ages[slot] ? word & DISTANT : 0;
}

static void set_distance(struct cache *cache, size_t slot, uint64_t distance) {
    cache->policy_words[slot] = cache->slots.ages[slot] << DISTANCE_BITS | distance;
}

static uint32_t victim(struct cache *cache, uint32_t set, uint64_t now) {
    (void)now;
    size_t first = (size_t)set * cache->stride;
    for (uint32_t *way = &cache->set_states[set].cursor;; *way = 0) {
        for (; *way < cache->ways; ++*way)
            if (distance_of(cache, first + *way) == DISTANT)
                return *way;
        for (size_t slot = first; slot < first + cache->ways; slot++)
            set_distance(cache, slot, distance_of(cache, slot) + 1);
    }
}

static void filled(struct cache *cache, uint32_t slot) {
    set_distance(cache, slot, INSERTED);
}

const struct policy_rules policy_srrip = {.needs_words = true, .victim = victim, .filled = filled};
