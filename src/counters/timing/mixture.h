// Finds the shares of a hierarchy's levels in a set of timed loads.
//
// One time seldom tells its level: an L2 hit adds 6 to 10 ticks, and a clock may move in steps of
// 25 or be as noisy as that. So no sample is classified. Each gets a *score* from 0 to 1 for each
// boundary between two levels, which rises with its delay. The calibration gives the mean scores of
// each level, and the shares are those that mix these into the mean scores of the samples. The
// samples' own noise and the core's speed correct the levels' scores, in case they have changed.
#pragma once

#include "counters/measurement/measurement.h"

struct mixture;

// The calibrations must outlive it.
struct mixture *mixture_new(const struct calibration *calibrations, size_t count,
                            enum hierarchy hierarchy);
void mixture_delete(struct mixture *mixture);

// Whether the clock tells this level from the next.
bool mixture_separates(const struct mixture *mixture, unsigned level);
// How much longer than the first level it typically takes.
double mixture_added_ns(const struct mixture *mixture, unsigned level);

struct fitted_share {
    struct estimate share; // NAN without samples or separation
    double bias;           // the part of its reach that more samples would not remove
};

// For each level but the last, the share of the loads that missed it. The interval covers the
// samples' scatter, the calibrations' and their disagreement, and what a coarse clock hides.
void mixture_fit(const struct mixture *mixture, const struct delay *delays, size_t count,
                 struct fitted_share *missed);
