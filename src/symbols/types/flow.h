// Follows pointers through one function, from the variables that DWARF describes to its accesses.
#pragma once

#include "symbols/symbols.h"
#include "symbols/types/transfer.h"

struct typed_access {
    uint64_t address; // of the instruction
    struct register_value place;
    uint32_t size;
    bool pushes;
};

typedef VECTOR(struct typed_access) typed_access_list;

struct function_code {
    const struct image *image;
    VECTOR(struct extent) parts; // the first starts with the entry
    local_list locals;
};

// Appends the accesses whose place has a type, and frees `code`.
void flow_find_accesses(const struct transfer *transfer, struct function_code *code,
                        typed_access_list *accesses);
