// The struct types of one ELF file, and the field that each of its instructions accesses.
#pragma once

#include "symbols/symbols.h"
#include "symbols/types/data_type.h"

struct types;

// NULL if there is no debug data; `system` is as for lines_open. The image must outlive the types,
// and everything that they give lasts until they are closed.
struct types *types_open(struct image *image, bool system);
void types_close(struct types *types);

// A struct, class or union by its name, with its scopes and without the word `struct`, or by a
// typedef's. NULL if there is none.
const struct data_type *types_find(struct types *types, const char *name);
// Every name that types_find knows.
const char *const *types_names(struct types *types, size_t *count);

// What the memory operand of the instruction at `address` refers to. False if that is not known to
// be in a struct. `size` is the operand's, in bytes, and may reach beyond the field.
bool types_of_access(struct types *types, uint64_t address, struct field_path *path,
                     uint32_t *size);
// For an access that reaches beyond its struct, as one through a pointer to a base class does: the
// field, given that the pointer is to the start of a `block`.
bool types_of_access_within(struct types *types, uint64_t address, const struct data_type *block,
                            struct field_path *path);
// libstdc++ walks and balances a std::map in functions of its own, which seldom have debug data.
// For an instruction of one, the program's types serve. `name` is demangled.
bool types_is_tree_function(const char *name);
bool types_of_tree_access(struct types *types, struct image *library, uint64_t address,
                          struct field_path *path);
// Whether an instruction that has a field also writes to the stack.
bool types_access_pushes(struct types *types, uint64_t address);
// The same as types_of_access, for the byte at `address` of a global or static variable.
bool types_of_variable(struct types *types, uint64_t address, struct field_path *path);
