// Writes the ways out of a block: the end of its record or its count, and the jump to what follows.
#pragma once

#include "trace/translate/emit.h"
#include "trace/translate/recording.h"

struct emitter {
    struct assembler *as;
    const struct routines *routines;
    const struct plan *plan;
    struct reserved_registers reserved;
    uint32_t first_number;
    enum block_copy copy;
    struct block_copies *copies;
};

// Puts one of the block's numbers into a word of the record.
void put_header(const struct emitter *emitter, enum gpr cursor, unsigned word, unsigned number);
// For the exit with this number. It leaves the state between blocks.
void put_end_of_path(const struct emitter *emitter, unsigned number);
// The same, and goes on. `branch` is the label of a jump that has just landed here, or 0.
void put_exit(const struct emitter *emitter, unsigned number, uint32_t branch);
