// Sets sampled events beside the simulation, by function, by line and by data object.
#pragma once

#include "compare/totals/totals.h"

// The profile must have the measurement's samples. An event with no simulated counterpart, such as
// the timer, gives measured-only shares. Beside an estimate of time, the timer is left to
// compare_time.
void compare_samples(const struct sides *sides, struct comparison *comparison);
