// The words of the AArch64 instructions that cachecheck generates. Registers have 64 bits.
#pragma once

#include "base/aarch64/instruction.h"

#include <stddef.h>

#define ZR SP // register 31, where an instruction takes it as zero

// Instructions without their operands.
#define NOP 0xd503201fu
#define ISB 0xd5033fdfu
#define RET 0xd65f03c0u
// For encode_operation.
#define ADD 0x8b206000u // it takes the stack pointer, and a shift of up to 4 in bits 10-12
#define SUB 0xcb000000u
#define SUBS 0xeb000000u
#define AND 0x8a000000u
#define EOR 0xca000000u
#define ORR 0xaa000000u
#define ORN 0xaa200000u
#define MUL 0x9b007c00u
#define LSL 0x9ac02000u
#define LSR 0x9ac02400u
#define LOAD_WORD 0xf8607800u // of 8 bytes, at an index of such words
#define STORE_WORD 0xf8207800u
#define BR 0xd61f0000u // to its first operand, like BLR
#define BLR 0xd63f0000u
// For encode_transfer.
#define LDR 0x39400000u
#define STR 0x39000000u
#define LDAR 0x08dffc00u // with no offset, like STLR
#define STLR 0x089ffc00u
// For encode_pair.
#define LDP 0xa9400000u
#define STP 0xa9000000u
// For encode_move.
#define MOVZ 0xd2800000u
#define MOVN 0x92800000u
#define MOVK 0xf2800000u
// For encode_branch.
#define B 0x14000000u
#define BL 0x94000000u
#define CBZ 0xb4000000u
#define CBNZ 0xb5000000u
#define ADR 0x10000000u
#define IF_EQUAL 0x54000000u
#define IF_UNEQUAL 0x54000001u
#define IF_NOT_BELOW 0x54000002u
#define IF_ABOVE 0x54000008u
#define IF_NEGATIVE 0xb7f80000u // tbnz of bit 63
#define UNLESS_NEGATIVE 0xb6f80000u

static inline uint32_t encode_operation(uint32_t operation, unsigned result, unsigned first,
                                        unsigned second) {
    return operation | second << 16 | first << 5 | result;
}

// Both may be the stack pointer. The value has up to 24 bits. Returns how many words it takes.
static inline unsigned encode_add(uint32_t words[2], unsigned result, unsigned source,
                                  int64_t value) {
    uint32_t operation = value < 0 ? 0xd1000000 : 0x91000000;
    uint32_t amount = (uint32_t)(value < 0 ? -value : value);
    unsigned count = 0;
    if (amount >> 12) {
        words[count++] = operation | 1 << 22 | amount >> 12 << 10 | source << 5 | result;
        source = result;
    }
    if (amount % 4096 || source != result)
        words[count++] = operation | amount % 4096 << 10 | source << 5 | result;
    return count;
}

// The value has up to 12 bits.
static inline uint32_t encode_compare(unsigned reg, unsigned value) {
    return 0xf1000000 | value << 10 | reg << 5 | ZR;
}

static inline uint32_t encode_unsigned_field(unsigned result, unsigned source, unsigned low,
                                             unsigned width) {
    return 0xd3400000 | low << 16 | (low + width - 1) << 10 | source << 5 | result;
}

// Of 16 bits of the value: the lowest are part 0.
static inline uint32_t encode_move(uint32_t operation, unsigned reg, uint64_t value,
                                   unsigned part) {
    return operation | part << 21 | (uint32_t)(uint16_t)(value >> 16 * part) << 5 | reg;
}

// Of 1, 2, 4 or 8 bytes, at up to 4095 times that from the base.
static inline uint32_t encode_transfer(uint32_t operation, unsigned size, unsigned reg,
                                       unsigned base, size_t offset) {
    return operation | (uint32_t)__builtin_ctz(size) << 30 | (uint32_t)offset / size << 10 |
           base << 5 | reg;
}

// Of two words, at up to 63 words from the base.
static inline uint32_t encode_pair(uint32_t operation, unsigned first, unsigned second,
                                   unsigned base, size_t offset) {
    return operation | (uint32_t)offset / 8 << 15 | second << 10 | base << 5 | first;
}

// `branch` has its condition and its register, and may have an old target. b and bl reach 128M,
// tbz 32K, and the others 1M.
static inline uint32_t encode_branch(uint32_t branch, uint32_t from, uint32_t to) {
    if ((branch & 0x7c000000) == B)
        return (branch & 0xfc000000) | field(to - from, 27, 2);
    uint32_t mask = (branch & 0x7e000000) == 0x36000000 ? 0x3fff : 0x7ffff;
    return (branch & ~(mask << 5)) | ((to - from) >> 2 & mask) << 5;
}
