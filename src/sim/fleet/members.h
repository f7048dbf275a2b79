// The state of a fleet, for the files of this folder.
#pragma once

#include "sim/fleet/fleet.h"
#include "sim/fleet/ring.h"

enum {
    FLEET_QUEUE_ITEMS = 3 * 256 + 4 // few enough to stay in the host's caches
};

struct member {
    struct machine machine;
    unsigned same_l1d;        // the first member with this L1D, which counts its misses for all
    struct counters counters; // what has no outcome
};

struct fleet {
    size_t count;
    struct member members[SIM_MOST_IN_FLEET];
    member_mask all, with_own_l1d, with_l2;
    unsigned line_shift;
    struct outcomes outcomes[2][SIM_MOST_IN_FLEET]; // outside the region, and inside it
    struct passed *queues;                          // to L3: a stretch for each member
};

struct fleet_core {
    struct records records;
    uint64_t clock;
    struct ring_cache pinned; // the filter's lines, in the order in which they came
    struct ring_cache caches[PRIVATE_LEVELS][SIM_MOST_IN_FLEET];
};

struct fleet_process {
    struct recency_cache l3[SIM_MOST_IN_FLEET]; // all zeroes where there is none
};

static inline unsigned first_member(member_mask members) {
    return (unsigned)__builtin_ctz(members);
}

// Gives a dirty line to the L2s that hold it, and returns the other members.
static inline member_mask write_back_to_l2(struct record *record, member_mask members) {
    record->levels[PRIVATE_L2].dirty |= members & record->levels[PRIVATE_L2].held;
    return members & ~record->levels[PRIVATE_L2].held;
}
