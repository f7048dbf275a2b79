// A part of a fleet that one thread can take through a batch.
#pragma once

#include "sim/fleet/fleet.h"
#include "sim/fleet/ring.h"

enum {
    SQUAD_MOST_MEMBERS = 8 * sizeof(member_mask) - 1,
    SQUAD_QUEUE_ITEMS = 3 * 256 + 4, // few enough to stay in the host's caches
};

struct member {
    struct machine machine;
    unsigned same_l1d;        // the first member with this L1D, which counts its misses for all
    struct counters counters; // what has no outcome
};

struct squad {
    size_t count;
    struct member members[SQUAD_MOST_MEMBERS];
    member_mask all, with_own_l1d, with_l2;
    struct outcomes outcomes[2][SQUAD_MOST_MEMBERS]; // outside the region, and inside it
    struct passed *queues;                           // to L3: a stretch for each member
};

// Machines are dealt to the squads in turn, since small caches miss the most and so cost the most.
struct fleet {
    size_t squad_count;
    struct squad squads[];
};

// A core and a process have one of these for each squad.
struct squad_core {
    struct records records;
    uint64_t clock;
    struct ring_cache pinned; // the filter's lines, in the order in which they came
    struct ring_cache caches[PRIVATE_LEVELS][SQUAD_MOST_MEMBERS];
};

struct squad_process {
    struct recency_cache l3[SQUAD_MOST_MEMBERS]; // all zeroes where there is none
};

// A squad, as one core sees it.
struct post {
    struct squad *squad;
    struct squad_core *own;
    struct recency_cache *l3;
    bool counting;
};

static inline struct post post_of(const struct core *core, size_t squad) {
    return (struct post){&core->sim->fleet->squads[squad], &core->squads[squad],
                         core->process->squads[squad].l3, core->tally_mask};
}

static inline unsigned first_member(member_mask members) {
    return (unsigned)__builtin_ctz(members);
}

// Gives a dirty line to the L2s that hold it, and returns the other members.
static inline member_mask write_back_to_l2(struct record *record, member_mask members) {
    record->levels[PRIVATE_L2].dirty |= members & record->levels[PRIVATE_L2].held;
    return members & ~record->levels[PRIVATE_L2].held;
}
