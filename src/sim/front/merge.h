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
