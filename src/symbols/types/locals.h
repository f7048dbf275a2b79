// Where DWARF says that a function's variables are, those of inlined functions included.
#pragma once

#include "symbols/types/effect.h"
#include "symbols/types/type_reader.h"

enum {
    LOCAL_IN_FRAME = EFFECT_IMAGE + 1 // as a register: the stack pointer before the call
};

// From `start` up to `end`, and at `start` even if they are equal, a register plus `offset` is the
// address of a `type`.
struct local {
    uint64_t start, end;
    const struct data_type *type;
    int64_t offset;
    uint64_t first, size; // the bytes of `type` that are there, if it is in memory
    uint8_t reg;
    bool in_memory; // the variable is that `type`, and not a pointer to it
};

typedef VECTOR(struct local) local_list;

// Only the variables that can lead to a struct.
local_list locals_read(struct type_reader *reader, Dwarf_Die *function);
