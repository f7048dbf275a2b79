// A member of a struct, as C or C++ would declare it.
#pragma once

#include <elfutils/libdw.h>
#include <stdint.h>

// As in "char *names[4]". The caller frees it.
char *declaration_of(Dwarf_Die *member, const char *name);
// The elements in one dimension of an array, or 0 if that is not constant.
uint64_t dimension_length(Dwarf_Die *range);
