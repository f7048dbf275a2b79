// Measures the event `timed-loads`: calibrates, makes the timed runs, and calibrates again.
#pragma once

#include "counters/measurement/measurement.h"
#include "counters/native/measure_options.h"

// As measurer_time_loads.
bool time_loads(const struct measure_options *options, unsigned repeats,
                struct measurement *measurement, struct error *error);
