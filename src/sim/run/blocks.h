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

enum {
    BLOCK_MAX_OPS = 1024,
    BLOCK_SUCCESSORS = 3,
};

// A block whose record came next, in the runs before there was code.
struct successor {
    uint32_t number : 24, count : 8;
};

struct block {
    uint64_t address, bias;
    uint64_t runs; // that are settled but not yet given to sites
    uint32_t heat; // records that ran without compiled code
    uint32_t code; // where the compiler put it, or 0
    uint32_t module, number;
    uint16_t record_words, op_count;
    struct block_counts counts;
    bool one_thread;
    struct successor successors[BLOCK_SUCCESSORS]; // the most frequent first
    struct stream_block *unusual; // instead of ops, for a block that they cannot express
    struct op ops[];              // and after them, the instructions and each slot's low bits
};

// What a slot's offset in a line has been so far.
struct low_bits {
    uint8_t value;
    uint8_t steady; // a mask of the lowest bits, as far as they never changed
};

static inline struct compact_instruction *block_instructions(struct block *block) {
    return (struct compact_instruction *)(block->ops + block->op_count);
}

static inline struct low_bits *block_low_bits(struct block *block) {
    return (struct low_bits *)(block_instructions(block) + block->counts.instructions);
}

// Compiled code reads this, by block number.
struct dispatch {
    const void *code; // only set while `runs` is not 0
    uint64_t runs;    // since the last settling
};

struct blocks {
    VECTOR(struct block *) by_number;
    VECTOR(struct dispatch) dispatch; // as many
    struct block_numbers unsettled;   // but for those that a core keeps
    struct compiler *compiler;        // NULL if there is none
};

void blocks_start(struct sim *sim);
// Gives all runs to the sites. Nothing may be unsettled.
void blocks_end(struct sim *sim);
void blocks_define(struct sim *sim, const struct stream_block *definition);
void blocks_forget(struct sim *sim, uint32_t number);
// Brings a core's counters up to date, and its lower levels too.
void blocks_settle(struct core *core);
void blocks_settle_all(struct sim *sim);
// As much of that as another thread needs of the current core before it can run.
void blocks_settle_shared(struct sim *sim);

static inline uint64_t op_address(const struct op *op, const uint64_t *record) {
    return *(const volatile uint64_t *)&record[op->slot] + op->offset;
}

void op_resolve(struct sim *sim, struct op *op);
// For any op on any machine. It is given the latest age, and returns the new one.
uint64_t op_run_slowly(struct core *core, struct op *op, const uint64_t *record, uint64_t now);
