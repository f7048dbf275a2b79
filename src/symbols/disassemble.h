#pragma once

#include "symbols/symbols.h"

// The instruction at an address, as assembly text. NULL if capstone does not know it. The caller
// frees it.
char *image_disassemble(const struct image *image, uint64_t address);
