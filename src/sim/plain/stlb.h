// The second-level TLB of a plain machine. Most of its lookups hit, so it keeps ages and hints, as
// the first levels do.
#pragma once

#include "sim/cache/cache.h"

enum {
    STLB_HINTS = 2048,
    STLB_FIRST_SLOT = 8,
};

struct plain_stlb {
    uint64_t *tags, *ages; // slot 0 matches nothing, and the sets follow
    uint32_t sets, stride;
    uint64_t clock;
    uint32_t hints[STLB_HINTS]; // by a page's low bits
};

struct plain_stlb *stlb_new(struct cache_shape shape);
// NULL is fine.
void stlb_delete(struct plain_stlb *stlb);
