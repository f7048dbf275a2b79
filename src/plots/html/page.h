// A result as one HTML file that needs no network and runs no script.
#pragma once

#include "compare/verdict/comparison.h"
#include "profile/profile.h"

#include <stdio.h>

struct page {
    const struct profile *profile;
    const struct comparison *comparison;
    const char *command;
    bool complete;
    unsigned quantity; // to rank by
    size_t rows;       // in each table
};

void page_write(FILE *out, const struct page *page);
