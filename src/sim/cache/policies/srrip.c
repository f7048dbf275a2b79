// Static re-reference interval prediction: a line's distance is 2 when it is filled and 0 after a
// hit. The victim is the lowest way at 3; until there is one, all distances rise. Ways before the
// cursor are known to be below 3.
#include "sim/cache/policy.h"

enum {
    INSERTED = 2,
    DISTANT = 3,
};

static void hit(const struct set *set, uint32_t way) {
    set->state[way] = 0;
}

static void fill(const struct set *set, uint32_t way) {
    set->state[way] = INSERTED;
}

static uint32_t victim(const struct set *set) {
    uint32_t way = set->header->cursor;
    while ((way = lanes_find(set->state, way, set->ways, DISTANT)) >= set->ways) {
        for (uint32_t first = 0; first < set->lanes; first += LANES) {
            byte_lanes *distances = (byte_lanes *)(set->state + first);
            *distances = (*distances + 1) & DISTANT; // or the lanes that pad a set would overflow
        }
        way = 0;
    }
    return set->header->cursor = way;
}

const struct replacement policy_srrip = {hit, fill, victim};
