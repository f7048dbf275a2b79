// Replaces any way. Each cache has its own generator, and draws once for each eviction.
#include "sim/cache/cache.h"

static uint32_t victim(const struct set *set) {
    return (uint32_t)(number_random(&set->cache->random_state) % set->ways);
}

const struct replacement policy_random = {.victim = victim};
