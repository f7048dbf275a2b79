// follow_hint as machine code, with an op's constants folded in.
#pragma once

#include "sim/run/merge.h"
#include "sim/x86_64/assembler.h"

// One op being compiled.
struct job {
    const struct sim *sim;
    struct assembler *out;
    struct op *op;
    struct merged_op merged;
    const uint8_t *stub, *split_stub; // the first is for a failed hint
    uint32_t block_number;
    bool clock_used[SIDES]; // the two sides may share an age, if they share no cache
    uint64_t fetched_page;  // by the block's last fetch, if that still counts as the latest use
};

void emit_address(struct assembler *out, enum reg reg, const struct job *job);
// RAX, RCX, RDX and RSI are its scratch. It leaves the line's slot in RSI.
void emit_op(struct job *job);
// The last part of that, for an address in RAX whose access lies in one line. It keeps RDX.
void emit_lookup(struct job *job);
