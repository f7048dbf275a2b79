// Tree pseudo-LRU: each node of a binary tree over the ways points away from the half that was used
// last, and the victim is where the pointers lead. The state holds the nodes, with the root at 1.
#include "sim/cache/policy.h"

static void use(const struct set *set, uint32_t way) {
    uint8_t *nodes = set->state;
    for (uint32_t node = set->ways + way; node > 1; node /= 2)
        nodes[node / 2] = !(node % 2);
}

static uint32_t victim(const struct set *set) {
    uint32_t node = 1;
    while (node < set->ways)
        node = 2 * node + set->state[node];
    return node - set->ways;
}

const struct replacement policy_plru = {use, use, victim};
