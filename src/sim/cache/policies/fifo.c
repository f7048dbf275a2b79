// Replaces the line that was filled longest ago. A slot's word is the time of its fill.
#include "sim/cache/policy.h"

static uint32_t victim(struct cache *cache, uint32_t set, uint64_t now) {
    (void)now;
    return cache_oldest(cache, set, cache->policy_words);
}

static void filled(struct cache *cache, uint32_t slot) {
    cache->policy_words[slot] = cache->slots.ages[slot];
}

const struct policy_rules policy_fifo = {.needs_words = true, .victim = victim, .filled = filled};
