// Where a cache's routines are entered, and in which state.
#pragma once

#include "trace/translate/assembler.h"

// Each is entered between blocks, with the program's next address in r10.
struct routines {
    bool counting;
    uint32_t request; // with the request in r11
    uint32_t next_chunk;
    uint32_t lookup_miss; // with rcx spilled; what LOOKUP_TABLE's entries are relative to
    uint32_t mark_return; // with rcx spilled, and the mark's number at the cursor
    uint32_t sample;      // if counting; with where to go back to in r11
};

// The copies of a block: see counting.h.
enum block_copy {
    COPY_ORDINARY,
    COPY_SAMPLING,
    COPIES
};

// Sets the state of a routine's entry.
static inline void expect_pc_in_r10(struct assembler *as, uint16_t also_spilled) {
    as->now = (struct state_location){
        .pc_place = R10, .spilled = gpr_bit(R10) | gpr_bit(R11) | also_spilled, .borrowed = NO_GPR};
}
