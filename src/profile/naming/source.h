// A source file's text.
#pragma once

#include "base/vector.h"

#include <stdbool.h>
#include <stdint.h>

struct source {
    char *text;
    uint64_t checksum;
    VECTOR(char *) lines; // from line 1, without their ends
};

// False if `path` is not a readable regular file of a plausible size.
bool source_read(struct source *source, const char *path);
void source_free(struct source *source);
