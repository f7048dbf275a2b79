// The AVX2 instructions that the compiler needs. Vector registers are plain numbers.
#pragma once

#include "sim/x86_64/assembler.h"

// An opcode, with the fields of its VEX prefix above it.
enum {
    VEX_66 = 0x100,
    VEX_F3 = 0x200,
    VEX_YMM = 0x400,
    VEX_WIDE = 0x8000,
    VEX_0F = 0x10000,
    VEX_0F38 = 0x20000,
    VEX_0F3A = 0x30000,
};

enum vector_opcode {
    V_LOAD = VEX_0F | VEX_YMM | VEX_F3 | 0x6f,
    V_FROM_REG = VEX_0F | VEX_WIDE | VEX_66 | 0x6e,
    V_TO_REG_32 = VEX_0F | VEX_66 | 0x7e, // the general register is `other`
    V_BROADCAST = VEX_0F38 | VEX_YMM | VEX_66 | 0x59,
    V_EQUAL = VEX_0F38 | VEX_YMM | VEX_66 | 0x29,
    V_SIGNS = VEX_0F | VEX_YMM | VEX_66 | 0x50, // to a general register
    V_OR = VEX_0F | VEX_YMM | VEX_66 | 0xeb,
    V_TEST = VEX_0F38 | VEX_YMM | VEX_66 | 0x17,
    V_LESSER = VEX_0F | VEX_YMM | VEX_66 | 0x5d, // of doubles
    V_SHIFT = VEX_0F | VEX_YMM | VEX_66 | 0x73,  // into `source`, by a byte that follows
    V_STORE = VEX_0F | VEX_YMM | VEX_F3 | 0x7f,
    V_GREATER = VEX_0F38 | VEX_YMM | VEX_66 | 0x37,
    // These have a byte that follows.
    V_SHUFFLE_HALVES = VEX_0F3A | VEX_YMM | VEX_66 | 0x06,
    V_SHUFFLE_PAIRS = VEX_0F3A | VEX_YMM | VEX_66 | 0x05,
    V_CHOOSE = VEX_0F3A | VEX_YMM | VEX_66 | 0x4b, // `other` where the mask in its high half is set
};

enum {
    V_EXT_LEFT = 6
};

ASSEMBLE put_vex(struct assembler *out, unsigned opcode, unsigned reg, unsigned source,
                 unsigned index, unsigned base) {
    put(out, 0xc4, 1);
    put(out, (~(reg >> 3 << 2 | index >> 3 << 1 | base >> 3) & 7) << 5 | opcode >> 16, 1);
    put(out, (opcode >> 8 & 0x87) | (~source & 15) << 3, 1);
    put(out, opcode, 1);
}

ASSEMBLE on_vectors(struct assembler *out, unsigned opcode, unsigned reg, unsigned source,
                    unsigned other) {
    put_vex(out, opcode, reg, source, 0, other);
    put(out, 0xc0 | reg % 8 << 3 | other % 8, 1);
}

ASSEMBLE on_vector_memory(struct assembler *out, unsigned opcode, unsigned reg, unsigned source,
                          struct memory place) {
    put_vex(out, opcode, reg, source, place.index, place.base);
    put_place(out, reg, place);
}

// For before C runs, whose own vector instructions might be slow otherwise.
ASSEMBLE clear_upper_halves(struct assembler *out) {
    put(out, 0x77f8c5, 3);
}
