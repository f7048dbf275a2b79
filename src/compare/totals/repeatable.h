// A difference between a simulated and a native run says nothing about the model if the program
// does not do the same each time.
#pragma once

#include "compare/verdict/comparison.h"
#include "profile/profile.h"

extern const char not_repeatable[];

// Why this program may well take another path when it is not traced, or NULL.
const char *repeatable_doubt(const struct sim_result *result, struct ending ending);

// Withdraws the divergences that `doubt`, or a second simulation's other totals, could account
// for. Both may be NULL.
void repeatable_review(const struct profile *profile, const struct sim_result *second,
                       const char *doubt, struct comparison *comparison);

// Makes every row inconclusive if the two sides did not do the same work. `ending` and `complete`
// are the simulated run's.
void repeatable_check_endings(const struct measurement *measurement, struct ending ending,
                              bool complete, struct comparison *comparison);
