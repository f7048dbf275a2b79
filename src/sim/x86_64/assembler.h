// Just enough of an x86-64 assembler for the compiler. It is a few nanoseconds an instruction,
// where a general encoder would cost more than most blocks ever save.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum reg {
    RAX,
    RCX,
    RDX,
    RBX,
    RSP,
    RBP,
    RSI,
    RDI,
    R8,
    R9,
    R10,
    R11,
    R12,
    R13,
    R14,
    R15,
};

// An opcode, with these bits above it.
enum {
    TWO_BYTES = 0x100, // 0x0f comes first
    WIDE = 0x200,      // 64-bit operands
};

enum opcode {
    ADD_TO_REG = WIDE | 0x03,
    OR_TO_MEMORY = WIDE | 0x09,
    COMPARE = WIDE | 0x3b,
    MULTIPLY_32 = 0x69, // by a 32-bit constant that follows
    MULTIPLY_32_BY_BYTE = 0x6b,
    TEST_32 = 0x85,
    OR_TO_REG_32 = 0x0b,
    AND_TO_REG_32 = 0x23,
    TEST = WIDE | 0x85,
    TEST_BIT = WIDE | TWO_BYTES | 0xa3, // the first operand is the bit's number
    SET_BIT = WIDE | TWO_BYTES | 0xab,
    LOWEST_BIT_32 = TWO_BYTES | 0xbc,
    STORE_32 = 0x89,
    LOAD_8 = TWO_BYTES | 0xb6,
    STORE = WIDE | 0x89,
    LOAD = WIDE | 0x8b,
    LOAD_32 = 0x8b,
    LOAD_ADDRESS = WIDE | 0x8d,
    // These take an `enum extension` in place of a register.
    SHIFT_BY_CL = WIDE | 0xd3,
    WITH_CONSTANT = WIDE | 0x81, // of 32 bits, which follows
    TEST_BYTE = 0xf6,            // with a byte that follows
    WITH_BYTE = 0x80,            // likewise
    UNARY = WIDE | 0xff,
    UNARY_BYTE = 0xfe,
    INDIRECT = 0xff,
    PREFETCH = TWO_BYTES | 0x18,
    PREFETCH_TO_WRITE = TWO_BYTES | 0x0d,
};

enum extension {
    EXT_ADD = 0,
    EXT_AND = 4,
    EXT_SUBTRACT = 5,
    EXT_COMPARE = 7,
    EXT_LEFT = 4,
    EXT_RIGHT = 5,
    EXT_TEST = 0,
    EXT_INCREMENT = 0,
    EXT_CALL = 2,
    EXT_JUMP = 4,
    EXT_TO_L1 = 1,
};

enum branch {
    IF_BELOW = TWO_BYTES | 0x82,
    IF_NOT_BELOW = TWO_BYTES | 0x83,
    IF_ZERO = TWO_BYTES | 0x84,
    IF_DIFFERENT = TWO_BYTES | 0x85,
    IF_ABOVE = TWO_BYTES | 0x87,
    CALL = 0xe8,
    JUMP = 0xe9,
};

// The address base + (index << scale) + displacement. An index of RSP means none.
struct memory {
    enum reg base, index;
    unsigned scale;
    int32_t displacement;
};

struct assembler {
    uint8_t *next;
};

#define ASSEMBLE static inline __attribute__((always_inline)) void

static inline struct memory at(enum reg base, size_t displacement) {
    return (struct memory){base, RSP, 0, (int32_t)displacement};
}

ASSEMBLE put(struct assembler *out, uint64_t value, size_t bytes) {
    memcpy(out->next, &value, bytes);
    out->next += bytes;
}

ASSEMBLE put_opcode(struct assembler *out, unsigned opcode, unsigned reg, unsigned index,
                    unsigned base) {
    unsigned rex = (opcode & WIDE ? 8 : 0) | reg >> 3 << 2 | index >> 3 << 1 | base >> 3;
    if (rex)
        put(out, 0x40 | rex, 1);
    if (opcode & TWO_BYTES)
        put(out, 0x0f, 1);
    put(out, opcode, 1);
}

ASSEMBLE with_register(struct assembler *out, unsigned opcode, unsigned reg, enum reg other) {
    put_opcode(out, opcode, reg, 0, other);
    put(out, 0xc0 | reg % 8 << 3 | other % 8, 1);
}

ASSEMBLE put_place(struct assembler *out, unsigned reg, struct memory place) {
    bool indexed = place.index != RSP || place.base % 8 == RSP;
    unsigned mode = !place.displacement && place.base % 8 != RBP       ? 0
                    : place.displacement == (int8_t)place.displacement ? 1
                                                                       : 2;
    put(out, mode << 6 | reg % 8 << 3 | (indexed ? RSP : place.base % 8), 1);
    if (indexed)
        put(out, place.scale << 6 | place.index % 8 << 3 | place.base % 8, 1);
    if (mode == 1)
        put(out, (uint32_t)place.displacement, 1);
    else if (mode == 2)
        put(out, (uint32_t)place.displacement, 4);
}

ASSEMBLE with_memory(struct assembler *out, unsigned opcode, unsigned reg, struct memory place) {
    put_opcode(out, opcode, reg, place.index, place.base);
    put_place(out, reg, place);
}

ASSEMBLE store_16(struct assembler *out, struct memory place, enum reg reg) {
    put(out, 0x66, 1);
    with_memory(out, STORE_32, reg, place);
}

// Of 1 or 4 bytes.
ASSEMBLE store_constant(struct assembler *out, struct memory place, uint32_t constant,
                        size_t bytes) {
    with_memory(out, bytes == 1 ? 0xc6 : 0xc7, 0, place);
    put(out, constant, bytes);
}

// `width` is WIDE or 0.
ASSEMBLE with_constant(struct assembler *out, unsigned width, enum extension operation,
                       enum reg reg, int32_t constant) {
    bool small = constant == (int8_t)constant;
    with_register(out, width | (small ? 0x83 : 0x81), operation, reg);
    if (small)
        put(out, (uint32_t)constant, 1);
    else
        put(out, (uint32_t)constant, 4);
}

ASSEMBLE shift(struct assembler *out, unsigned width, enum extension direction, enum reg reg,
               unsigned bits) {
    with_register(out, width | 0xc1, direction, reg);
    put(out, bits, 1);
}

ASSEMBLE load_constant(struct assembler *out, enum reg reg, uint64_t constant) {
    put_opcode(out, (constant >> 32 ? WIDE : 0) | (0xb8 + reg % 8), 0, 0, reg);
    if (constant >> 32)
        put(out, constant, 8);
    else
        put(out, constant, 4);
}

ASSEMBLE branch(struct assembler *out, enum branch kind, const uint8_t *target) {
    put_opcode(out, kind, 0, 0, 0);
    put(out, (uint64_t)(target - out->next - 4), 4);
}

// Returns its end, for `aim`.
static inline uint8_t *branch_later(struct assembler *out, enum branch kind) {
    branch(out, kind, out->next);
    return out->next;
}

ASSEMBLE aim(uint8_t *branch_end, const uint8_t *target) {
    put(&(struct assembler){branch_end - 4}, (uint64_t)(target - branch_end), 4);
}

// A short branch forward, to where land_here is called.
static inline uint8_t *branch_near(struct assembler *out, enum branch condition) {
    put(out, 0x70 | (condition & 0xf), 2);
    return out->next;
}

ASSEMBLE land_here(const struct assembler *out, uint8_t *branch_end) {
    branch_end[-1] = (uint8_t)(out->next - branch_end);
}

// Skips bytes that never run.
ASSEMBLE align(struct assembler *out, size_t bytes) {
    out->next += -(uintptr_t)out->next % bytes;
}

ASSEMBLE push(struct assembler *out, enum reg reg) {
    put_opcode(out, 0x50 + reg % 8, 0, 0, reg);
}

ASSEMBLE pop(struct assembler *out, enum reg reg) {
    put_opcode(out, 0x58 + reg % 8, 0, 0, reg);
}

ASSEMBLE put_return(struct assembler *out) {
    put(out, 0xc3, 1);
}
