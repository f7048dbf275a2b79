// A defined block, in the form in which records run it: a list of lookups, or *ops*.
#pragma once

#include "sim/counts/sites.h"

enum {
    BLOCK_MAX_OPS = 1024,
    BLOCK_SUCCESSORS = 3,
    MOST_MERGED_DISTANCE = 31,
};

// As an op's origin: it is no lookup, but marks where a stretch in one function begins, for call
// stacks. Its tally is the function and its size its own index. Its offset holds the stretch's
// run_counts and then its first instruction, in fields of OP_FIELD_BITS.
#define OP_FUNCTION ORIGINS
#define OP_FIELD_BITS 10

struct op {
    uint64_t offset; // from the record's word `slot`, even if that is the block's number
    uint32_t tally;
    uint16_t size;
    uint8_t slot;
    uint8_t origin : 2;
    bool follows : 1;        // an access of the same instruction
    uint8_t next_merged : 5; // in compiled code, how far on the next op in its line is; or 0
};

// Until it is first needed, an op's tally holds this bit, the op's index and its instruction's.
#define OP_UNRESOLVED 0x80000000U
#define OP_INDEX_BITS 15

struct compact_instruction {
    int32_t distance; // from the block's address
    uint8_t length, loads, stores;
};

// The run_counts of one run, in less room.
struct block_counts {
    uint16_t instructions, loads, stores, further_lines, further_pages;
};

// A block whose record came next, in the runs before there was code.
struct successor {
    uint32_t number : 24, count : 8;
};

// What a slot's offset in a line has been so far.
struct low_bits {
    uint8_t value;
    uint8_t steady; // a mask of the lowest bits, as far as they never changed
};

struct block {
    uint64_t address, bias;
    uint64_t runs; // that are settled but not yet given to sites
    uint32_t code; // where the compiler put it, or 0
    uint32_t module, number;
    uint16_t op_count;
    struct block_counts counts;
    uint8_t heat; // records that ran without compiled code
    uint8_t record_words;
    bool one_thread;
    struct successor successors[BLOCK_SUCCESSORS]; // the most frequent first
    struct stream_block *definition; // instead of ops, for a block that they cannot express
    struct op ops[];                 // and after them, the instructions and each slot's low bits
};

static inline struct compact_instruction *block_instructions(struct block *block) {
    return (struct compact_instruction *)(block->ops + block->op_count);
}

static inline struct low_bits *block_low_bits(struct block *block) {
    return (struct low_bits *)(block_instructions(block) + block->counts.instructions);
}

static inline struct stream_site block_place(struct block *block, uint32_t instruction) {
    uint64_t address = block->address + (uint64_t)block_instructions(block)[instruction].distance;
    return (struct stream_site){address, address - block->bias, block->module};
}

static inline uint64_t op_address(const struct op *op, const uint64_t *record) {
    return *(const volatile uint64_t *)&record[op->slot] + op->offset;
}

static inline uint32_t op_field(const struct op *op, unsigned field) {
    return op->offset >> field * OP_FIELD_BITS & ((1 << OP_FIELD_BITS) - 1);
}

static inline struct run_counts op_run_counts(const struct op *op) {
    return (struct run_counts){op_field(op, 0), op_field(op, 1), op_field(op, 2), op_field(op, 3),
                               op_field(op, 4)};
}

// Of the op with this index in its block.
static inline struct stream_site op_place(struct op *op, uint32_t index, uint32_t instruction) {
    return block_place((struct block *)((char *)(op - index) - offsetof(struct block, ops)),
                       instruction);
}

static inline uint32_t op_tally(struct sites *sites, struct op *op) {
    if (!(op->tally & OP_UNRESOLVED))
        return op->tally;
    struct stream_site place = op_place(op, (op->tally >> OP_INDEX_BITS) % (1 << OP_INDEX_BITS),
                                        op->tally % (1 << OP_INDEX_BITS));
    return op->tally = sites_tally(sites, sites_find(sites, &place));
}
