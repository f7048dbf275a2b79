// The DWARF sections that hold lines and inlined functions, decompressed into an ELF file in
// memory. libdw alone would decompress every section, one at a time, with a library half as fast.
#pragma once

#include <gelf.h>
#include <stdbool.h>

struct debug_sections {
    Elf *elf;
    void *bytes;
};

// False unless `file` is compressed in the usual way and undamaged. libdw can then be given the
// file itself.
bool debug_sections_decompress(struct debug_sections *sections, Elf *file);
// All zeroes is fine.
void debug_sections_free(struct debug_sections *sections);
