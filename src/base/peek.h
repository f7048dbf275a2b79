// Opens an input so that its start can be looked at before it is read, even if it is a pipe.
#pragma once

#include "base/error.h"

#include <stdio.h>

struct peeked {
    FILE *file; // at its start
    char *head; // its first megabyte, and then a zero
    size_t head_size;
    FILE *source;
    size_t replayed;
};

// "-" is standard input. `peeked` must not be moved afterwards, and needs no closing if this fails.
bool peek_open(struct peeked *peeked, const char *path, struct error *error);
void peek_close(struct peeked *peeked);
