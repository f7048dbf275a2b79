// What a page shows.
#pragma once

#include "compare/verdict/comparison.h"
#include "profile/profile.h"
#include "tries/predictions.h"

struct page {
    const struct profile *profile;
    const struct comparison *comparison;
    const char *command;
    bool complete;
    unsigned quantity;                     // to rank by
    size_t rows;                           // in each table
    const struct predictions *predictions; // or NULL
};
