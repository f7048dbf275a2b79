// Adds the samples of a `perf script` text to a profile.
#pragma once

#include "profile/script/sites.h"

// Leaves no more events than a profile has room for, by adding up those with the fewest samples.
// `wanted` is NULL, or a quantity that must stay apart, such as "samples.cycles".
void script_fit_events(struct perf_script *script, const char *wanted, struct script_notes *notes);
// Leaves each access only an instruction's address that the profile's layout can rely on.
void script_fit_accesses(struct perf_script *script, const struct profile *profile,
                         const struct script_site *sites);

// The `offset` of each frame is an index into `sites`. The profile must have no samples.
void profile_add_script_samples(struct profile *profile, const struct measurement *measurement,
                                const struct script_site *sites);
void profile_drop_samples(struct profile *profile);

// Frees the stacks and accesses, whose frames mean nothing without the script.
void script_keep_totals_only(struct perf_script *script);

// A profile of the samples alone. Only their totals stay in the script.
struct profile *profile_from_script(struct perf_script *script, const char *wanted,
                                    struct script_notes *notes);
