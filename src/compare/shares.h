// Judges where an event's samples fell against where the model says that the events happened.
#pragma once

#include "compare/comparison.h"
#include "counters/meanings.h"

// A function or a line.
struct share {
    char *name;
    double simulated;
    double samples; // where they fell
    double traced;  // with skid traced back
};

struct shares {
    const struct sampled_event *event;
    const char *metric;
    double tolerance;
    enum place_kind place;
    VECTOR(struct share) list;
    unsigned other_lists;          // in the same report, which the intervals are corrected for too
    const struct meaning *meaning; // for the causes of a divergence, if not NULL
};

// Adds a row for each of the `most` places that have the largest share on either side, the largest
// gap first. The list is reordered.
void compare_shares(struct shares *shares, size_t most, struct comparison *comparison);
