// What a chain of calls to an allocator says in the user's terms.
#pragma once

#include "profile/profile.h"

// A line of the user's, or a call in code that has no lines.
struct own_step {
    uint32_t site;
    uint32_t file, line; // or 0
    uint32_t function;   // a name
};

struct own_chain {
    VECTOR(struct own_step) steps; // innermost first
    const char *purpose;           // what a library wanted the memory for, as in "buckets"; or NULL
    bool recursive;                // of the steps in one function, only the innermost is left
};

// `calls` are sites, innermost first. The caller frees the steps.
struct own_chain own_chain_of(const struct profile *profile, const uint32_t *calls, size_t count);
// As in "sum.c:12" or "main+0x1c". The caller frees it.
char *own_step_text(const struct profile *profile, const struct own_step *step);
