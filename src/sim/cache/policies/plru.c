// Tree pseudo-LRU: each node of a binary tree over the ways points away from the half that was used
// last, and the victim is where the pointers lead.
//
// A set's words are the inner nodes, with the root at 1, and each holds the latest age below it.
// A narrow set works them out when it needs a victim; a wide one keeps them up to date.
#include "sim/cache/policy.h"

static uint64_t latest_below(const struct cache *cache, size_t first, uint32_t node) {
    return node < cache->ways ? cache->policy_words[first + node]
                              : cache->slots.ages[first + node - cache->ways];
}

static uint32_t victim(struct cache *cache, uint32_t set, uint64_t now) {
    (void)now;
    size_t first = (size_t)set * cache->stride;
    for (uint32_t node = cache->ways - 1; !cache->wide && node > 1; node--) {
        uint64_t left = latest_below(cache, first, 2 * node);
        uint64_t right = latest_below(cache, first, 2 * node + 1);
        cache->policy_words[first + node] = left > right ? left : right;
    }
    uint32_t node = 1;
    while (node < cache->ways)
        node = 2 * node +
               (latest_below(cache, first, 2 * node) > latest_below(cache, first, 2 * node + 1));
    return node - cache->ways;
}

static void used_in_wide_set(struct cache *cache, uint32_t slot) {
    uint32_t way = slot & (cache->ways - 1);
    for (uint32_t node = (cache->ways + way) / 2; node > 1; node /= 2)
        cache->policy_words[slot - way + node] = cache->slots.ages[slot];
}

const struct policy_rules policy_plru = {
    .needs_words = true, .victim = victim, .used_in_wide_set = used_in_wide_set};
