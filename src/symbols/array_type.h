// The shape of a variable that is an array, from its type in DWARF.
#pragma once

#include <elfutils/libdw.h>
#include <stdint.h>

// The numbers of its shape are 0 if it is not known to be an array.
struct array_type {
    uint64_t element; // in bytes
    uint64_t row;     // in elements; 0 with only one dimension
    // Where the variable is declared, or NULL. The file may be relative to the directory.
    const char *file, *directory;
    unsigned line;
};

// Of the global or static variable at an address. A struct that only wraps an array, as std::array
// does, counts as that array.
struct array_type array_type_at(Dwarf *dwarf, uint64_t address);
