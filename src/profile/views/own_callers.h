// The user's lines behind library code that was not inlined, from a result's call stacks.
#pragma once

#include "profile/own_line.h"

enum own_charge {
    CHARGE_SITES,  // there are no stacks to go by, or they cannot divide its counts
    CHARGE_CALLER, // all of its calls come from one line
    CHARGE_FRAMES, // it has no line of the user's, and its frames stand in for its sites
};

struct called_function {
    enum own_charge charge;
    uint32_t frame; // one of its own
};

// Both are NULL without call stacks.
struct own_callers {
    struct own_line *of_frame; // the innermost of the user's lines among the calls that led to it
    struct called_function *of_function;
};

// `of_frame` alone. The caller frees it.
struct own_line *own_lines_of_frames(const struct profile *profile);
struct own_callers own_callers_of(const struct profile *profile);
void own_callers_free(struct own_callers *callers);
