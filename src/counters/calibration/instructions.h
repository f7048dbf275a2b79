// Code whose instructions must be counted exactly, and so is written for each architecture.
#pragma once

#include <stddef.h>

enum {
    MIX_INSTRUCTIONS = 24,
    FILLER_STEP = 16,
    FILLER_MOST = 1024,
};

// Runs so many rounds of independent instructions: 6 loads, 2 stores, 10 integer operations, and 3
// comparisons with their branches. Gives the instructions run, or 0 if it has no such code.
size_t instructions_mix(size_t rounds);

// A function of `count` instructions and a return, for a multiple of FILLER_STEP up to FILLER_MOST;
// or NULL. Few of them need a register, so that the reorder buffer fills before the register file.
// They are not all no-ops, of which some CPUs pack several into an entry.
typedef void filler_function(void);
filler_function *instructions_filler(size_t count);
