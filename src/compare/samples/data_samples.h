// Sets the samples that have data addresses beside the simulation, by data object.
#pragma once

#include "compare/samples/shares.h"
#include "compare/totals/totals.h"

// `number` is the event's among the profile's sampled ones, which must be `sampled_by_data`.
// `shares` has an empty list, and no meaning if the event has no counterpart. Samples that say
// which level served them are judged for each level, whatever the event.
void compare_data_samples(const struct sides *sides, unsigned number, struct shares shares,
                          struct comparison *comparison);
