// Turns DWARF's types into layouts.
#pragma once

#include "symbols/types/data_type.h"
#include "symbols/types/entries.h"

struct type_reader {
    struct entries entries;
    VECTOR(struct read_type *) all;
    struct map by_entry, by_identity;
    unsigned depth;
};

void type_reader_close(struct type_reader *reader);

// These two never give NULL: what cannot be read is a scalar without a size.
const struct data_type *type_read(struct type_reader *reader, Dwarf_Die type);
// The type of a variable, a member, or a function's result.
const struct data_type *type_read_of(struct type_reader *reader, Dwarf_Die *entry);
// What a pointer points to. NULL if `pointer` is NULL or no pointer, or if that is a scalar.
const struct data_type *type_read_target(struct type_reader *reader,
                                         const struct data_type *pointer);
