// A `struct hit_test` as machine code, with an op's constants folded in.
#pragma once

#include "base/x86_64/encoder.h"
#include "sim/front/op_test.h"

// What the registers hold while compiled code runs. All but the last three survive a call of C.
#define RECORD RBX
#define KEYS RBP
#define AGES R12
#define CLOCK R13
#define CORE R14
#define DISPATCH R15
#define RESIDENCIES RDI // these are for --why
#define LAST_ADDRESSES R8
#define WORD_COUNTS R9

static inline struct x86_operand in_predictor(size_t offset, enum gpr index, unsigned scale) {
    return mem_indexed(4, CORE, index, scale, (int64_t)(offsetof(struct core, predictor) + offset));
}

// One block being compiled.
struct block_code {
    const struct front_end *front;
    struct x86_encoder *code;
    struct block *block;
};

void compile_address(struct x86_encoder *code, const struct block *block, enum gpr reg,
                     const struct op *op);
// It jumps to `splits` if the access leaves its
// line, and to `failed` unless it is a predicted hit. RAX, RCX, RDX and RSI are its scratch.
void compile_hit_test(const struct block_code *block, const struct op_test *test, uint64_t splits,
                      uint64_t failed);
// What --why adds after either outcome, with the line's slot in RSI.
void compile_notes(const struct block_code *block, const struct op *op);

// Calls a function of the core, whose other arguments are in place, from a routine that compiled
// code has called. It keeps RSI.
void compile_call(struct x86_encoder *code, const struct front_end *front, uintptr_t function);
void load_why_registers(struct x86_encoder *code, const struct front_end *front);
