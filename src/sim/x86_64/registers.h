// What the registers hold while compiled code runs. All but the last two survive a call of C.
#pragma once

#include "sim/x86_64/assembler.h"

#define RECORD RBX
#define KEYS RBP
#define AGES R12
#define CLOCK R13
#define CORE R14
#define DISPATCH R15
#define NOTES RDI         // under --why
#define LAST_ADDRESSES R8 // likewise
