// The code in a cache that is not a translation: how a thread asks us for something, moves on in
// its ring, and finds the target of an indirect jump.
#pragma once

#include "trace/translate/assembler.h"

// Each is entered between blocks, with the program's next address in r10.
struct routines {
    uint32_t request; // with the request in r11
    uint32_t next_chunk;
    uint32_t lookup_miss; // with rcx parked; what LOOKUP_TABLE's entries are relative to
};

// `bell` is its address in the program.
struct routines put_routines(struct assembler *as, uint64_t bell);

// Asks for something, with the program's next address in r10 or as a constant.
void put_request(struct assembler *as, const struct routines *routines, uint32_t request);
// Goes to the translation of the address in r10.
void put_lookup(struct assembler *as, const struct routines *routines);
// One link of a lookup chain: goes to `door` if the target is `address`, and otherwise to `next`.
void put_comparison(struct assembler *as, uint64_t address, uint32_t door, uint32_t next);
