// The state of a fleet, for the files of this folder.
#pragma once

#include "sim/fleet/fleet.h"
#include "sim/fleet/shared_l1.h"

struct member {
    struct machine machine;
    unsigned line_shift[CACHE_LEVELS];
    unsigned l1; // among the distinct ones
    struct outcomes outcomes;
    struct counters counters; // what has no outcome
};

struct fleet {
    VECTOR(struct member) members;
    VECTOR(struct cache_shape) l1_shapes;
    struct outcomes uncounted; // outside the region
    struct passed *queues;     // a stretch for each distinct L1
};

// Each has a cache for every member, which is all zeroes if the member lacks the level.
struct fleet_core {
    struct shared_l1 *l1;
    struct recency_cache l2[];
};

struct fleet_process {
    size_t count;
    struct recency_cache l3[];
};

static inline struct recency_cache *member_cache(const struct core *core, size_t member,
                                                 enum cache_level level) {
    return level == LEVEL_L2 ? &core->fleet->l2[member] : &core->process->fleet->l3[member];
}
