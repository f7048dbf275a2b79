// The hit test of an op that leads, and of those merged into it, with what the compiler knows of it
// beforehand.
#pragma once

#include "sim/front/merge.h"
#include "sim/front/way_predictor.h"

struct op_test {
    const struct op *op;
    struct merged_op merged;
    struct hit_test hit;
    uint64_t address;   // if the op has no slot
    bool always_splits; // then the rest does not apply
    bool with_page;     // the page is checked and gets a new age
    bool ticks;         // the age must be later than the last op's
};
