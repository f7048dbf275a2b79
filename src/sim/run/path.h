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

struct path {
    struct set_search search;
    // For a plain machine: an access or fetch that no hint settled.
    void (*lookup)(struct core *core, uint64_t address, uint32_t size, enum origin origin,
                   uint32_t tally);
    shortcut *(*choose_shortcut)(const struct layout *layout, enum shortcut_kind kind);
    void (*run_batch)(const struct batch *batch, struct outcomes *outcomes);
};

extern const struct path path_portable;

// NULL if this CPU lacks it.
const struct path *path_vector(enum sim_path which);
