// In a loop that is unrolled N times, each copy of an instruction strides N elements. This finds
// the stride that the programmer wrote.
#pragma once

#include "profile/profile.h"

// `last_addresses` has the last address that each use's instruction accessed. Where the copies on
// one line divide their stride evenly between them, each gets the distance to the next.
void unrolling_undo(struct profile *profile, const uint64_t *last_addresses);
