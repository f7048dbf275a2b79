// Holds the estimate of time against the native run: its CPU time in all, and by the timer's
// samples its time in user mode and in each leading function.
#pragma once

#include "compare/totals/sides.h"
#include "compare/verdict/comparison.h"

// By which the measured time may be longer or shorter than the estimate. Sampling error comes on
// top.
#define TIME_FACTOR_OF_TOTAL 2.0
#define TIME_FACTOR_OF_FUNCTION 2.0

// It does nothing unless the profile has a time. It follows compare_totals, whose row for the clock
// it judges. `by_function` needs the measurement's samples in the profile.
void compare_time(const struct sides *sides, bool by_function, struct comparison *comparison);
