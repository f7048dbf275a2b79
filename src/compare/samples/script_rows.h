// Sets the samples of a `perf script` text beside a simulation.
#pragma once

#include "compare/totals/totals.h"
#include "profile/script/sites.h"

// The samples replace any that the profile has, and only their totals stay in the script.
void compare_script(struct profile *profile, struct perf_script *script, const struct cpu *cpu,
                    struct comparison *comparison, struct script_notes *notes);
// For a text that names no CPU: the first that has its events, or NULL if they are generic ones.
const struct cpu *script_likely_cpu(const struct measurement *measurement);
