// Reads one entry of DWARF.
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stdint.h>

bool entry_is_struct(Dwarf_Die *entry);
// `type` may be `entry`.
bool entry_type(Dwarf_Die *entry, Dwarf_Die *type);
// That declares it, or NULL.
const char *entry_file(Dwarf_Die *entry);
uint64_t entry_number(Dwarf_Die *entry, unsigned attribute, uint64_t otherwise);
// The elements in one dimension of an array, or 0 if that is not constant.
uint64_t entry_length(Dwarf_Die *range);
// Of a global or static variable.
bool entry_address(Dwarf_Die *variable, uint64_t *address);

// NOLINTBEGIN(bugprone-macro-parentheses): `child` is the name being declared
#define entry_each(child, parent)                                                                  \
    for (Dwarf_Die child, *more_ = dwarf_child(parent, &child) ? NULL : &child; more_;             \
         more_ = dwarf_siblingof(&child, &child) ? NULL : &child)
// NOLINTEND(bugprone-macro-parentheses)
