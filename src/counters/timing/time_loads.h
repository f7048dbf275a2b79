// Measures the event `timed-loads`: calibrates, makes the timed runs, and calibrates again.
#pragma once

#include "counters/measure.h"

// As measurer_time_loads.
bool time_loads(const struct measure_options *options, unsigned repeats,
                struct measurement *measurement, struct error *error);
