// Defined blocks, in the form in which records run them.
//
// A record only counts a run and makes the block's lookups. Instructions, loads and stores are
// worked out from the runs later, when the block is *settled*.
#pragma once

#include "sim/model/model.h"

// One lookup of a block.
struct op {
    uint64_t offset; // from the record's word `slot`, even if that is the block's number
    uint32_t tally;
    uint16_t size;
    uint8_t slot;
    uint8_t origin : 2;
    bool follows : 1; // an access of the same instruction
};

// Until it is first needed, an op's tally holds this bit, the op's index and its instruction's.
#define OP_UNRESOLVED 0x80000000U

struct compact_instruction {
    int32_t distance; // from the block's address
    uint8_t length, loads, stores;
};

// The run_counts of one run, in less room.
struct block_counts {
    uint16_t instructions, loads, stores, further_lines, further_pages;
};

struct block {
    uint64_t address, bias;
    uint64_t runs; // that are settled but not yet given to sites
    uint32_t heat; // records that ran without compiled code
    uint32_t code; // where the compiler put it, or 0
    uint32_t module, number;
    uint16_t record_words, op_count;
    struct block_counts counts;
    struct stream_block *unusual; // instead of ops, for a block that they cannot express
    struct op ops[];              // and after them, the instructions
};

// Compiled code reads this, by block number.
struct dispatch {
    const void *code; // only set while `runs` is not 0
    uint64_t runs;    // since the last settling
};

struct blocks {
    VECTOR(struct block *) by_number;
    VECTOR(struct dispatch) dispatch; // as many
    VECTOR(uint32_t) unsettled;
    struct compiler *compiler; // NULL if there is none
};

void blocks_start(struct sim *sim);
// Gives all runs to the sites. Nothing may be unsettled.
void blocks_end(struct sim *sim);
void blocks_define(struct sim *sim, const struct stream_block *definition);
void blocks_forget(struct sim *sim, uint32_t number);
// Brings the current core's counters up to date, and its lower levels too.
void blocks_settle(struct sim *sim);

static inline uint64_t op_address(const struct op *op, const uint64_t *record) {
    return *(const volatile uint64_t *)&record[op->slot] + op->offset;
}

// For any op on any machine.
void op_run_slowly(struct core *core, struct op *op, const uint64_t *record);
