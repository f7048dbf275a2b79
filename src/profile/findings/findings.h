// What --why found, as a few plain sentences with their numbers. docs/commands.md has the rules.
#pragma once

#include "profile/profile.h"

struct finding {
    const char *kind; // as in "Conflicts"
    char *text;
    uint64_t events;                     // the misses, splits or writes that it is about
    const struct profile_object *object; // the main one, or NULL
};

struct findings {
    VECTOR(struct finding) all; // one for each cause, the most events first
};

// There are none without --why.
void findings_build(struct findings *findings, const struct profile *profile);
void findings_free(struct findings *findings);
