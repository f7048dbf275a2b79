// Writes a file whole or not at all. A regular file, or the one that a symbolic link leads to, is
// replaced only when the new one is complete and on disk. A device or a pipe is written to, and
// "-" is standard output.
#pragma once

#include "base/error.h"

#include <stdio.h>

struct output {
    FILE *file; // closed on exec
    const char *name;
    char *target;    // NULL when writing directly
    char *temporary; // the new file's name, once it has one
};

// Says whether output_open would succeed, and leaves nothing behind. Call it before long work.
bool output_check(const char *path, struct error *error);
// Whether `path` and `input` are one regular file.
bool output_would_replace(const char *path, const char *input);

bool output_open(struct output *output, const char *path, struct error *error);
// Notices any earlier write to `file` that failed, and then leaves the old file as it was.
bool output_close(struct output *output, struct error *error);
void output_abandon(struct output *output);
// Opens, writes and closes.
bool output_save(const char *path, const void *bytes, size_t size, struct error *error);
