// On a hybrid CPU, perf stat prints a line for each kind of core. This makes one count of the two.
#pragma once

#include "counters/measurement.h"

// `joined` becomes a shallow copy of the event, weighted with its cpu_atom line if it has one.
// False if the event is such a line itself, and so is part of another.
bool hybrid_join(const struct measurement *measurement, const struct measured_event *event,
                 struct measured_event *joined, double *atom_share);
