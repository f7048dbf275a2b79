// Belady's optimum: replaces the line whose next lookup is furthest away, and of several that are
// never looked up again, the one in the lowest way. Each set has a tournament tree, in which a node
// holds the greater of its children, and a leaf its way's next lookup above the way, inverted.
#include "sim/cache/cache.h"

static uint64_t *tree_of(const struct set *set) {
    return set->cache->trees + 2 * (set->first_slot - set->cache->first_slot);
}

static void use(const struct set *set, uint32_t way) {
    uint64_t *tree = tree_of(set);
    size_t node = (size_t)set->ways + way;
    tree[node] = (uint64_t)future_next_lookup(set->cache->future, ~set->tags[way]) << 32 | ~way;
    while (node /= 2)
        tree[node] = tree[2 * node] > tree[2 * node + 1] ? tree[2 * node] : tree[2 * node + 1];
}

static uint32_t victim(const struct set *set) {
    return ~(uint32_t)tree_of(set)[1];
}

const struct replacement policy_opt = {use, use, victim};
