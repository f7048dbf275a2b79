// One cache or TLB of the reference model: every policy as its textbook states it.
#pragma once

#include "sim/machine/machine.h"

struct ref_way {
    bool valid, dirty, prefetched;
    uint64_t line;
    uint64_t used_at, filled_at;
    bool recently_used; // nru
    int distance;       // srrip
    bool points_right;  // plru: node number "this way's index" of the set's tree
};

struct ref_cache {
    uint32_t sets, ways; // 0 sets if the level is absent
    enum policy policy;
    uint64_t time, seed;
    struct ref_way *all;
};

struct ref_cache ref_cache_new(uint32_t sets, uint32_t ways, enum policy policy, uint64_t seed);
// NULL if the line is absent.
struct ref_way *ref_cache_find(const struct ref_cache *cache, uint64_t line);
void ref_cache_hit(struct ref_cache *cache, struct ref_way *way);
// `victim` gets what the way held.
struct ref_way *ref_cache_fill(struct ref_cache *cache, uint64_t line, struct ref_way *victim);
