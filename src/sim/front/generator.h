// What an architecture supplies to the compiler: the machine code for each part of a block.
//
// A block's code makes the hit test of each op that leads (merge.h). A test that fails jumps to a
// stub, apart from the hot code, which calls the op's handler and comes back. The code ends by
// jumping through the next record's dispatch entry.
#pragma once

#include "sim/front/op_test.h"

enum {
    CODE_BYTES = 28 << 20
};

// As compiler_run.
typedef const uint64_t *entry_function(struct core *core, const uint64_t *words,
                                       const uint64_t *limit, const struct dispatch *dispatch,
                                       size_t count);

// It is the start of one allocation.
struct code_generator {
    // Drops all code, and writes the routines. They begin with the way back to the interpreter, and
    // come out the same each time, so that one that is in use stays where it is.
    entry_function *(*start)(struct code_generator *generator, uint8_t *memory);
    // Returns the block's entry. A record whose slots are not as `merged` expects goes back to the
    // interpreter.
    const uint8_t *(*begin_block)(struct code_generator *generator, struct block *block,
                                  const struct merged_ops *merged);
    void (*function_mark)(struct code_generator *generator, const struct op *op);
    void (*test)(struct code_generator *generator, const struct op_test *test);
    // False if the memory is full. Then no code may run before the next `start`.
    bool (*end_block)(struct code_generator *generator);
};

// NULL if this architecture has none.
struct code_generator *generator_new(const struct front_end *front);
