// Whether the native runs had the huge pages of the simulation, and what follows if not.
#pragma once

#include "compare/exact/faults.h"

// Fills in the measurement's `page_mismatch` and `guest_huge_pages`. `log` may be empty.
void huge_pages_check(const struct sim_result *result, const struct fault_log *log,
                      struct measurement *measurement);
// Takes back the verdicts that those two put in doubt.
void huge_pages_review(const struct measurement *measurement, struct comparison *comparison);
