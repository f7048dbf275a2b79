// The functions and variables of one ELF file, from its symbol tables and those of its separate
// debug file. Nothing here reads DWARF, so opening even a large library takes milliseconds.
//
// An *address* is the one in the ELF file, before relocation. An *offset* is a place in the file.
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

struct symbol {
    const char *name; // as mangled
    uint64_t address, size;
    bool indirect; // an IFUNC: the address is that of the resolver, not of the function
};

struct symbol_list {
    const struct symbol *items; // by address, aliases included and the plainest name first
    size_t count;
};

struct image;

// `path` may be "[vdso]". No descriptor stays open. Names last until the image is closed.
struct image *image_open(const char *path, struct error *error);
void image_close(struct image *image);

// In hex, or "" if the file has none.
const char *image_build_id(const struct image *image);

// False outside the file's loaded segments. A variable in .bss has an address but no offset.
bool image_address_of(const struct image *image, uint64_t offset, uint64_t *address);
bool image_offset_of(const struct image *image, uint64_t address, uint64_t *offset);
// For any offset in the pages that are mapped as code. lld lets those share a page of the file with
// other segments, which lie at other addresses.
bool image_code_address_of(const struct image *image, uint64_t offset, uint64_t *address);

// Labels in assembly code count as functions, and reach to the next one.
struct symbol_list image_functions(struct image *image);
// Without thread-local ones.
struct symbol_list image_variables(struct image *image);
// The memory that starts as zeroes, which is all that a stripped file says of most variables. Its
// name is like "libz.so.1.bss", and its size is 0 if there is none.
struct symbol image_zeroed_data(const struct image *image);

struct extent {
    uint64_t start, end;
};

struct function {
    char *name;     // demangled, or as in "libz.so.1+0x3a40" if it has none; the caller frees it
    uint64_t start; // its address
    uint64_t end;   // every address from the one asked for up to here is in the same function
};

// Every address has a function: stripped code is split by its unwinding tables.
struct function image_function_at(struct image *image, uint64_t address);
// Its `start` and `end` alone.
struct extent image_function_extent(struct image *image, uint64_t address);

// The file's bytes at an address, and how many follow. NULL if there are none.
const uint8_t *image_bytes(const struct image *image, uint64_t address, size_t *available);

// Whether it looks like a C++ or Rust symbol.
bool symbol_is_mangled(const char *name);
// The name that a programmer would write. The caller frees it.
char *symbol_demangle(const char *name);
// A demangled name that is longer than `room`, without its parameters, template arguments and
// return type. The caller frees it.
char *symbol_shorten(const char *name, size_t room);
// Whether a user who types `wanted` means this symbol. That is its mangled name, or its demangled
// one with or without the parameters, template arguments and leading scopes. A compiler's copies,
// such as sum.constprop.0, match too, but not a .cold part, which is never called.
bool symbol_matches(const char *name, const char *wanted);
// The same for a name that is already demangled, but a .cold part matches too.
bool symbol_name_matches(const char *name, const char *wanted);
