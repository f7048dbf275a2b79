// Turns hot blocks into machine code that makes their hit tests and jumps to the next record's.
// A NULL compiler is fine everywhere, and compiles nothing.
#pragma once

#include "sim/front/blocks.h"

// NULL where there is no compiler for this CPU, or no memory may be both written and executed.
struct compiler *compiler_new(struct front_end *front);
void compiler_delete(struct compiler *compiler);
// For when the front end's handlers have changed.
void compiler_forget_code(struct compiler *compiler);

// Counts a run in the interpreter, and returns the block's code if it has earned any, or `no_code`.
const void *compiler_visit(struct compiler *compiler, struct block *block, const uint64_t *record);
// Runs records that end by `limit` for as long as their blocks have code, and returns the
// first that it has not run.
const uint64_t *compiler_run(const struct compiler *compiler, struct core *core,
                             const uint64_t *words, const uint64_t *limit);
