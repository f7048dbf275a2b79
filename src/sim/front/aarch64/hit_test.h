// A `struct hit_test` as machine code, with an op's constants folded in.
#pragma once

#include "sim/front/aarch64/code.h"
#include "sim/front/op_test.h"

// What the registers hold while compiled code runs. x0 to x3, x16 and x17 are its scratch.
enum {
    LINE_SLOT = 4, // of one op
    PAGE_SLOT,
    RESIDENCIES = 9, // these three are for --why, and do not survive a call of C
    LAST_ADDRESSES,
    WORD_COUNTS,
    RECORD = 19,
    LIMIT,
    CORE,
    DISPATCH,
    CLOCK,
    AGES,
    KEYS,
    STORE_KEYS,
    DATA_PREDICTIONS,
    MULTIPLIER,
};

static inline size_t in_predictor(size_t offset) {
    return offsetof(struct core, predictor) + offset;
}

// Leaves the address of a data line's prediction in x1.
void find_prediction(struct code *code, unsigned line);
// With CORE set: the last five, and those for --why.
void load_test_registers(struct code *code, const struct front_end *front);
void load_why_registers(struct code *code, const struct front_end *front);
// It branches to `failed` unless the access is a predicted hit, and otherwise does all that a hit
// does.
void compile_hit_test(struct code *code, const struct front_end *front, const struct block *block,
                      const struct op_test *test, const uint32_t *failed);
