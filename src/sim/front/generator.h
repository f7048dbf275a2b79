// What an architecture supplies to the compiler: the machine code for each part of a block.
//
// A block's code makes the hit test of each op that leads (merge.h). A test that fails jumps to a
// stub, apart from the hot code, which calls the op's handler and comes back. The code ends by
// jumping through the next record's dispatch entry.
#pragma once

#include "sim/front/merge.h"
#include "sim/front/way_predictor.h"

enum {
    CODE_BYTES = 28 << 20
};

// A `struct hit_test` for an op that leads, and those merged into it, with what is known
// beforehand.
struct op_test {
    const struct op *op;
    struct merged_op merged;
    struct hit_test hit;
    uint64_t address;   // if the op has no slot
    bool always_splits; // then the rest does not apply
    bool with_page;     // the page is checked and gets a new age
    bool ticks;         // the age must be later than the last op's
};

// As compiler_run.
typedef const uint64_t *entry_function(struct core *core, const uint64_t *words,
                                       const uint64_t *limit, const struct dispatch *dispatch,
                                       size_t count);

// It is the start of one allocation.
struct generator {
    // Drops all code, and writes the routines. They begin with the way back to the interpreter, and
    // come out the same each time, so that one that is in use stays where it is.
    entry_function *(*start)(struct generator *generator, uint8_t *memory);
    // Returns the block's entry. A record whose slots are not as `merged` expects goes back to the
    // interpreter.
    const uint8_t *(*begin_block)(struct generator *generator, struct block *block,
                                  const struct merged_ops *merged);
    void (*function_mark)(struct generator *generator, const struct op *op);
    void (*test)(struct generator *generator, const struct op_test *test);
    // False if the memory is full. Then no code may run before the next `start`.
    bool (*end_block)(struct generator *generator);
};

// NULL if this architecture has none.
struct generator *generator_new(const struct front_end *front);
