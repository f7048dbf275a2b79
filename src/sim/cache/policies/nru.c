// Not recently used: a hit or a fill sets the way's bit. The victim is the lowest way whose bit is
// clear; if there is none, all bits are cleared first. Ways before the cursor are known to be set.
#include "sim/cache/policy.h"

#include <string.h>

static void use(const struct set *set, uint32_t way) {
    set->state[way] = 1;
}

static uint32_t victim(const struct set *set) {
    uint32_t way = lanes_find(set->state, set->header->cursor, set->ways, 0);
    if (way >= set->ways) {
        memset(set->state, 0, set->ways);
        way = 0;
    }
    return set->header->cursor = way;
}

const struct replacement policy_nru = {use, use, victim};
