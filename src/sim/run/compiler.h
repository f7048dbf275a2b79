// Turns hot blocks into machine code that runs their ops and jumps to the next record's code.
// A NULL compiler is fine everywhere, and compiles nothing.
#pragma once

#include "sim/run/blocks.h"

// NULL where there is no compiler for this CPU, or no memory may be both written and executed.
struct compiler *compiler_new(struct sim *sim);
void compiler_delete(struct compiler *compiler);

// What a block's dispatch entry holds while it has no code: the way back to the interpreter.
const void *compiler_exit(const struct compiler *compiler);
// Counts a run in the interpreter, and returns the block's code if it has earned any, or the exit.
const void *compiler_visit(struct compiler *compiler, struct block *block, const uint64_t *record);
// Runs records that end by `limit` for as long as their blocks have code, and returns the
// first that it has not run.
const uint64_t *compiler_run(const struct compiler *compiler, struct core *core,
                             const uint64_t *words, const uint64_t *limit);
