// Finds the ops of a block that need no lookup of their own.
//
// The low bits of a slot seldom change: stacks and heap blocks are aligned, and an unrolled loop
// moves by whole lines. Where they are known, so are the ops that cannot split and those that share
// a line. The first of those *leads*, and the others would only renew the line's age. That matters
// only if the line could be the oldest of its set meanwhile, and it cannot while fewer other lines
// than a set has ways are touched.
#pragma once

#include "sim/front/blocks.h"

struct merged_op {
    bool leads;
    bool stores; // it or any op that is merged into it
    bool fits;   // it is sure not to split
};

struct merged_ops {
    uint8_t masks[STREAM_MAX_RECORD_WORDS]; // the bits of each slot that must be as they were
    struct merged_op ops[BLOCK_MAX_OPS];
};

// Notes which bits of the slots have changed. Returns whether any did so for the first time.
bool merge_watch_slots(struct block *block, const uint64_t *record, bool is_first);
// Also sets each op's `next_merged`.
void merge_ops(const struct front_end *front, struct block *block, struct merged_ops *merged);

static inline const struct op *merge_next(const struct op *op) {
    return op->next_merged ? op + op->next_merged : NULL;
}

// For --why: what a leader and the ops that are merged into it use of their line.
struct merged_uses {
    const struct op *lowest; // by address
    uint64_t bytes[2];       // of loads and of stores: a bit for each, from the lowest on
};

// They must fit in 64 bytes.
struct merged_uses merge_uses(const struct op *leader);
// Whether no later one of them is the same kind of access by the same instruction.
bool merge_is_last_of_instruction(const struct op *op);
