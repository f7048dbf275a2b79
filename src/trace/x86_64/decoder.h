// Decodes instructions several times as fast as instruction_decode, with the same results. A large
// program has a million instructions but only some thousands of *forms*: the bytes before the
// displacement and the immediate. Each form is decoded once, and the constants are filled in.
#pragma once

#include "base/vector.h"
#include "trace/x86_64/instruction.h"

enum {
    DECODER_SLOT_BITS = 15
};

// All zeroes is a new one.
struct decoder {
    VECTOR(struct instruction) forms; // each as if at address 0, with constants of 0
    // A hash table that is small enough to stay in the host's caches, as a struct map would not.
    struct form_slot {
        uint16_t tag, number; // an index plus one, or 0
    } slots[1 << DECODER_SLOT_BITS];
    // The length of the shortest form so far, by its first byte, or its second after a REX prefix.
    uint8_t shortest[2 * 256];
};

// False if the bytes are not a whole, valid instruction.
bool decoder_decode(struct decoder *decoder, struct instruction *instruction, uint64_t address,
                    const uint8_t *bytes, size_t available);
void decoder_free(struct decoder *decoder);
