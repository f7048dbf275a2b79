// Writes the compiler's AArch64 code where it will run. Offsets and constants may have any size.
#pragma once

#include "base/aarch64/encoder.h"

// Once a word has not fitted, `next` stays at `end`, and the code must not be run.
struct code {
    uint32_t *next, *end;
};

static inline void emit(struct code *code, uint32_t word) {
    if (code->next < code->end)
        *code->next++ = word;
}

static inline void emit_operation(struct code *code, uint32_t operation, unsigned result,
                                  unsigned first, unsigned second) {
    emit(code, encode_operation(operation, result, first, second));
}

static inline void emit_move(struct code *code, unsigned result, unsigned source) {
    emit_operation(code, ORR, result, ZR, source);
}

static inline void emit_field(struct code *code, unsigned result, unsigned source, unsigned low,
                              unsigned width) {
    emit(code, encode_unsigned_field(result, source, low, width));
}

// The address of an element of 1 << `shift` bytes.
static inline void emit_element(struct code *code, unsigned result, unsigned base, unsigned index,
                                unsigned shift) {
    emit_operation(code, 0x8b000000 | shift << 10, result, base, index);
}

static inline void emit_branch(struct code *code, uint32_t branch, const uint32_t *target) {
    emit(code, encode_branch(branch, (uint32_t)(uintptr_t)code->next, (uint32_t)(uintptr_t)target));
}

// Makes an earlier branch lead to the next word.
static inline void patch_branch(const struct code *code, uint32_t *branch) {
    if (branch < code->end)
        *branch =
            encode_branch(*branch, (uint32_t)(uintptr_t)branch, (uint32_t)(uintptr_t)code->next);
}

static inline void emit_constant(struct code *code, unsigned reg, uint64_t value) {
    uint32_t operation = MOVZ;
    uint64_t rest = value;
    for (unsigned part = 0; rest || !part; part++, rest >>= 16) {
        if ((uint16_t)rest || !value) {
            emit(code, encode_move(operation, reg, value, part));
            operation = MOVK;
        }
    }
}

// This and the rest may overwrite x16.
static inline void emit_add(struct code *code, unsigned result, unsigned source, uint64_t value) {
    uint32_t words[2];
    if (value >> 24 && -value >> 24) {
        emit_constant(code, X16, value);
        emit_operation(code, ADD, result, source, X16);
        return;
    }
    for (unsigned i = 0, count = encode_add(words, result, source, (int64_t)value); i < count; i++)
        emit(code, words[i]);
}

static inline void emit_compare(struct code *code, unsigned reg, uint64_t value) {
    if (value >> 12)
        emit_constant(code, X16, value);
    emit(code,
         value >> 12 ? encode_operation(SUBS, ZR, reg, X16) : encode_compare(reg, (unsigned)value));
}

// With LDR or STR, at a multiple of the size.
static inline void emit_transfer(struct code *code, uint32_t operation, unsigned size, unsigned reg,
                                 unsigned base, size_t offset) {
    size_t near = offset % ((size_t)size << 12);
    if (offset > near)
        emit_add(code, X16, base, offset - near);
    emit(code, encode_transfer(operation, size, reg, offset > near ? X16 : base, near));
}

// To a word in memory. It overwrites x17 too.
static inline void emit_add_to(struct code *code, unsigned base, size_t offset, uint64_t amount) {
    emit_transfer(code, LDR, 8, X17, base, offset);
    emit_add(code, X17, X17, amount);
    emit_transfer(code, STR, 8, X17, base, offset);
}
