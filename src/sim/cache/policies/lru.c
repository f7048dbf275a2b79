// Replaces the line that was used longest ago.
#include "sim/cache/policy.h"

static uint32_t victim(struct cache *cache, uint32_t set, uint64_t now) {
    (void)now;
    return cache_oldest(cache, set, cache->slots.ages);
}

const struct policy_rules policy_lru = {.victim = victim};
