// What a replacement policy provides. Each has a file in policies/.
#pragma once

#include "sim/cache/lanes.h"

struct set_header {
    _Alignas(LANES) uint32_t filled;
    uint32_t first_gap; // no way before it is empty
    uint32_t cursor;    // the policy's
};

// One set. Its marks and state have `lanes` bytes: the ways, padded to a multiple of LANES.
struct set {
    struct cache *cache;
    struct set_header *header;
    uint8_t *marks; // a hash of each line, so that one comparison finds the ways that may hold it
    uint8_t *flags; // enum line_flag
    uint8_t *state; // the policy's, all 0 at first
    uint64_t *tags; // line numbers, inverted so that zeroed memory is an empty cache
    uint64_t *ages; // or NULL
    uint32_t ways, lanes;
    size_t first_slot; // a *slot* is a way's number in the whole cache
};

// A first level tells of its hits late: just before the set next changes, and only of the last hit
// in each way, in their order.
struct replacement {
    void (*hit)(const struct set *set, uint32_t way);  // or NULL
    void (*fill)(const struct set *set, uint32_t way); // likewise; the way has its new tag
    uint32_t (*victim)(const struct set *set);         // in a full set
};

extern const struct replacement policy_lru, policy_fifo, policy_plru, policy_nru, policy_random,
    policy_srrip, policy_mru, policy_opt;

// For LRU and FIFO, a way's state is its rank: `ways` - 1 for the latest, and 0 for the victim.
// A byte holds the ranks of up to 128 ways; a wider set goes by ages instead (cache.h).
INLINE void rerank(const struct set *set, size_t way, int8_t rank) {
    for (uint32_t first = 0; first < set->lanes; first += LANES) {
        byte_lanes *ranks = (byte_lanes *)(set->state + first);
        byte_lanes own = lane_mask(way - first);
        *ranks = ((*ranks + (*ranks > rank)) & ~own) | (own & (int8_t)(set->ways - 1));
    }
}

INLINE void rank_as_latest(const struct set *set, uint32_t way) {
    rerank(set, way, (int8_t)set->state[way]);
}

INLINE uint32_t lowest_ranked(const struct set *set) {
    return lanes_find(set->state, 0, set->lanes, 0);
}
