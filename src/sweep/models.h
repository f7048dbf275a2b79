// The simulations for the points of one job, which share whatever work they can.
#pragma once

#include "sim/sim.h"
#include "sweep/sweep.h"

struct model {
    VECTOR(struct sweep_point *) points; // more than one are a fleet
    bool borrows_tlbs;                   // from the first model
    struct sim *sim;
};

struct models {
    VECTOR(struct model) all;
};

// A point whose machine is impossible fails, and gets none.
struct models models_build(struct sweep *sweep, size_t job, unsigned threads);
// Gives the points their totals, and frees the models.
void models_finish(struct models *models, bool played);
