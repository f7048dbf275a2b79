// Where the lines of an older result's sources are in a newer one, going by their text.
#pragma once

#include "profile/profile.h"

struct moved_lines {
    VECTOR(struct moved_file) files;
};

struct moved_lines moved_lines_between(const struct profile *old, const struct profile *new);
// A name from the old result, with each FILE:LINE in it as in the new one. A line that is gone
// keeps its number, and the name ends in " (old)". The caller frees it.
char *moved_lines_rename(const struct moved_lines *moved, const char *name);
void moved_lines_free(struct moved_lines *moved);
