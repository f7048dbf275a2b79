// The routines that exist once for each kind of vector unit.
#pragma once

#include "sim/model/model.h"

// One set of a first level.
struct lanes {
    uint64_t *tags, *ages;
};

struct replaced_lane {
    size_t lane;
    uint64_t tag;
};

static inline struct replaced_lane replace_lane(struct lanes set, size_t lane, uint64_t line,
                                                uint64_t now) {
    struct replaced_lane old = {lane, set.tags[lane]};
    set.tags[lane] = line;
    set.ages[lane] = now;
    return old;
}

struct lower_levels {
    const struct recency_cache *l2, *l3;
    const unsigned *line_shift; // by level, and 0 for one that is absent
    const struct core *asker;   // under --why, and otherwise NULL
};

struct path {
    struct set_search search;
    // For a plain machine: an access or fetch that no hint settled.
    void (*lookup)(struct core *core, uint64_t address, uint32_t size, enum origin origin,
                   uint32_t tally);
    shortcut *(*choose_shortcut)(const struct sim *sim, enum shortcut_kind kind); // or NULL
    // And its misses. Pages are taken from the queue's end, and `stlb` may be NULL.
    void (*pass_lines)(const struct lower_levels *levels, struct outcomes *outcomes,
                       struct queue queue);
    void (*pass_pages)(struct plain_stlb *stlb, struct outcomes *outcomes, struct queue queue);
    // For a fleet, which has its own way through the levels above.
    void (*pass_l3)(const struct recency_cache *l3, unsigned line_shift, struct outcomes *outcomes,
                    struct queue queue);
};

extern const struct path path_portable;

// NULL if this CPU lacks it.
const struct path *path_vector(enum sim_path which);
