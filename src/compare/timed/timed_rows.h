// Judges the timed loads: for each place and level, the share of the loads that missed.
#pragma once

#include "compare/timed/load_places.h"
#include "compare/totals/totals.h"

// `places` may be NULL. Gives the effects that are likeliest to explain the rows that diverge.
unsigned compare_timed_loads(const struct sides *sides, const struct load_places *places,
                             struct comparison *comparison);
