// Judges where an event's samples fell against where the model says that the events happened.
#pragma once

#include "compare/verdict/comparison.h"
#include "counters/events/meanings.h"

// A function, a line or a data object.
struct share {
    char *name;
    double simulated;
    double samples;  // where they fell
    double traced;   // with skid traced back
    double unplaced; // further samples that may be a data object's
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

// Two reviews of a judged row. `high` is the end of its interval if it had the unplaced samples
// too.
void share_allow_for_unplaced(struct comparison_row *row, double unplaced, double high);
void share_doubt_losses(struct comparison_row *row, const struct sampled_event *event);
