// Writes a block's translation.
#pragma once

#include "trace/translate/emitter.h"

// Returns its entry. That of an ordinary copy begins with X86_JUMP_LENGTH bytes that are one
// instruction within an aligned word. If it counts, so are those before it, which lead to the
// sampling copy.
uint32_t put_block(struct assembler *as, const struct routines *routines, const struct plan *plan,
                   uint32_t first_number, enum block_copy copy, struct block_copies *copies);
