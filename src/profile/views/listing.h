// Source code and disassembly around the hottest places, with counts beside each line.
#pragma once

#include "profile/profile.h"

struct listing_line {
    char *label; // a line number or an address
    char *text;
    bool after_gap;
    struct counts counts;
};

// One source file, or one function's instructions.
struct listing {
    char *title;
    char *trouble; // why the text is missing, if this is the first listing that it affects
    VECTOR(struct listing_line) lines;
};

// All zeroes is an empty one.
struct listings {
    VECTOR(struct listing) all;
};

// Each appends listings for up to `places` lines or instructions, the hottest first.
void listings_add_source(struct listings *listings, const struct profile *profile,
                         unsigned quantity, size_t places);
void listings_add_code(struct listings *listings, const struct profile *profile, unsigned quantity,
                       size_t places);
void listings_free(struct listings *listings);
