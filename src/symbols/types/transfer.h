// What is known of the registers and the stack, and how one instruction changes it.
#pragma once

#include "symbols/symbols.h"
#include "symbols/types/locals.h"
#include "symbols/types/value.h"

enum {
    MOST_SPILLS = 32
};

struct known_values {
    struct register_value registers[EFFECT_REGISTERS];
    struct spill {
        int64_t offset; // in the frame
        struct register_value value;
    } spills[MOST_SPILLS];
    unsigned spill_count;
};

struct typed_instruction {
    struct register_effect effect;
    VECTOR(const struct local *) locals; // that hold before it
};

struct transfer {
    struct type_reader *reader;
    struct image *image;  // NULL if the code is in another file than the types
    bool fixed_addresses; // the file is not relocated, so a constant can be an address
};

struct known_values known_at_entry(void);
// Keeps what holds for `other` too, and says whether that changed anything.
bool known_join(struct known_values *known, const struct known_values *other);
// Steps over an instruction, and gives the address of its memory operand.
struct register_value transfer_step(const struct transfer *transfer, struct known_values *known,
                                    const struct typed_instruction *instruction);
// An address in the file, as a pointer into the variable that is there.
struct register_value transfer_global(struct type_reader *reader, uint64_t address);
