// Follows pointers through one function, from the variables that DWARF describes to its accesses.
#pragma once

#include "symbols/symbols.h"
#include "symbols/types/transfer.h"

struct typed_access {
    uint64_t address; // of the instruction
    struct register_value place;
    uint32_t size;
};

typedef VECTOR(struct typed_access) typed_access_list;

// Appends the accesses whose place has a type.
void flow_find_accesses(const struct transfer *transfer, const struct image *image,
                        Dwarf_Die *function, typed_access_list *accesses);
