// Finds DWARF's entries: types by name, and functions and variables by address. A unit is read when
// it is first needed.
#pragma once

#include "base/map.h"
#include "symbols/entry.h"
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
