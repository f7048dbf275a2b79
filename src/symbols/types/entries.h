// Finds DWARF's entries: types by name, and functions and variables by address. A unit is read when
// it is first needed.
#pragma once

#include "base/map.h"
#include "symbols/spans.h"

#include <stdbool.h>

enum {
    DEEPEST_ENTRY = 64 // scopes within scopes, or types within types
};

struct named_entry {
    char *name;
    Dwarf_Die entry;
};

struct variable_entry {
    uint64_t address;
    Dwarf_Die entry;
};

struct entries {
    Dwarf *dwarf;
    struct spans units;
    struct map functions; // a struct spans for each unit that has been read
    bool all_read;
    VECTOR(struct named_entry) named;
    struct map by_entry, by_name; // an index into `named`, plus one
    VECTOR(struct variable_entry) variables;
    size_t sorted_variables;
};

void entries_open(struct entries *entries, Dwarf *dwarf);
void entries_close(struct entries *entries);
void entries_read_all(struct entries *entries);

// With its scopes. A struct without a name has that of its typedef, or else NULL.
const char *entries_name(struct entries *entries, Dwarf_Die *type);
// The definition of a struct, or a typedef of one.
bool entries_find_type(struct entries *entries, const char *name, Dwarf_Die *found);
bool entries_find_function(struct entries *entries, uint64_t address, Dwarf_Die *found);
// The last that starts at or before `address`, or NULL. It holds until the next call.
const struct variable_entry *entries_find_variable(struct entries *entries, uint64_t address);

bool entry_is_struct(Dwarf_Die *entry);
// `type` may be `entry`.
bool entry_type(Dwarf_Die *entry, Dwarf_Die *type);
uint64_t entry_number(Dwarf_Die *entry, unsigned attribute, uint64_t otherwise);
// Of a global or static variable.
bool entry_address(Dwarf_Die *variable, uint64_t *address);

// NOLINTBEGIN(bugprone-macro-parentheses): `child` is the name being declared
#define entry_each(child, parent)                                                                  \
    for (Dwarf_Die child, *more_ = dwarf_child(parent, &child) ? NULL : &child; more_;             \
         more_ = dwarf_siblingof(&child, &child) ? NULL : &child)
// NOLINTEND(bugprone-macro-parentheses)
