// On a hybrid CPU, perf stat prints a line for each kind of core. This makes one count of them.
#pragma once

#include "counters/measurement/measurement.h"

// `joined` becomes a shallow copy of the event, weighted with its lines for the other kinds of
// core. `other_share` is the time that those ran. False if the event is such a line itself, and so
// is part of another.
bool hybrid_join(const struct measurement *measurement, const struct measured_event *event,
                 struct measured_event *joined, double *other_share);

// Whether this PMU is of Intel's smaller cores, whose events mean something else.
bool hybrid_is_efficiency_pmu(const char *pmu);
