// The routines that exist once for each kind of vector unit.
#pragma once

#include "sim/model/model.h"

struct op;

struct path {
    struct set_search search;
    // For a plain machine: an access or fetch that no hint settled, as such or as a record's op.
    void (*lookup)(struct core *core, uint64_t address, uint32_t size, enum origin origin,
                   uint32_t tally);
    void (*run_op)(struct core *core, struct op *op, const uint64_t *record);
    // Takes the lines and pages that are on their way down through the lower levels.
    void (*drain)(struct core *core);
};

extern const struct path path_portable;

// NULL if this CPU lacks it.
const struct path *path_vector(enum sim_path which);
