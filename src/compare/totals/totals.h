// Sets each counted event beside the total of what it counts on the measured CPU.
#pragma once

#include "compare/totals/sides.h"
#include "compare/verdict/comparison.h"

// Adds a row for each event but breakpoints and timed loads, and explains those that a tried effect
// explains. Gives the effects that could move the rows that still diverge.
unsigned compare_totals(const struct sides *sides, struct comparison *comparison);
