// Replaces any way. Each cache has its own generator, and draws once for each eviction.
#include "sim/cache/policy.h"

static uint32_t victim(struct cache *cache, uint32_t set, uint64_t now) {
    (void)set, (void)now;
    return (uint32_t)(number_random(&cache->random_state) % cache->ways);
}

const struct policy_rules policy_random = {.victim = victim};
