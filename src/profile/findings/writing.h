// What the kinds of finding share.
#pragma once

#include "profile/findings/findings.h"

#include <stdio.h>

enum {
    FEWEST_EVENTS = 1000, // below this, nothing is worth a programmer's time
    MOST_OF_A_KIND = 2,
};

void findings_add_sharing(struct findings *findings, const struct profile *profile);
void findings_add_patterns(struct findings *findings, const struct profile *profile);
void findings_add_splits(struct findings *findings, const struct profile *profile);

// A finding that is being written. It must not be moved.
struct draft {
    FILE *out;
    char *text;
    size_t size;
};

void draft_begin(struct draft *draft);
void draft_finish(struct draft *draft, struct findings *findings, const char *kind);

// As in "the heap block from sum.c:30".
void write_object(FILE *out, const struct profile *profile, const struct profile_object *object);
void write_place(FILE *out, const struct profile *profile, const struct profile_site *site);
// Its work is not the programmer's to change.
bool is_in_loader(const struct profile *profile, const struct profile_site *site);
