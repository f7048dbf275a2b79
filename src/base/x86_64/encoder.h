// Writes x86-64 instructions, with Zydis's mnemonics and Intel's order of operands:
//
//     X86(&code, MOV, reg64(RAX), mem(8, RBX, 16));     // mov rax, qword [rbx + 16]
//     uint64_t skip = x86_jump(&code, ZYDIS_MNEMONIC_JZ, X86_LATER);
//     X86(&code, ADD, mem_indexed(4, RDI, RAX, 4, 0), imm(1));
//     x86_patch(&code, skip, x86_here(&code));
//
// Zydis encodes each *form* once: a mnemonic with its registers and the widths of its constants.
// After that an instruction is a copy of those bytes with the constants filled in. Any thread may
// use any encoder of its own. An instruction that does not exist fails an assertion.
#pragma once

#include <Zydis/Zydis.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// General registers, numbered as the CPU encodes them.
enum gpr {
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
    NO_GPR
};

static inline uint16_t gpr_bit(enum gpr reg) {
    return (uint16_t)(1u << reg); // 0 for NO_GPR
}

// It may overwrite any byte from `next` up to `end`, and none beyond. Once something has not
// fitted, it is `full`, writes nothing more, and the code must not be run.
struct x86_encoder {
    uint8_t *start, *next, *end;
    uint64_t origin; // the address at which `start` will run
    bool full;
};

// For code that runs where it is written.
static inline struct x86_encoder x86_encoder_at(void *buffer, size_t size) {
    return (struct x86_encoder){buffer, buffer, (uint8_t *)buffer + size, (uintptr_t)buffer, false};
}

// The address of the next instruction.
static inline uint64_t x86_here(const struct x86_encoder *code) {
    return code->origin + (uint64_t)(code->next - code->start);
}

// Make one with the functions below. Sizes are in bytes.
struct x86_operand {
    uint32_t form; // the fields of enum x86_field
    int64_t value; // a displacement, an immediate or a target
};

enum x86_field {
    X86_KIND = 0,     // enum x86_kind
    X86_WIDTH = 3,    // enum x86_width
    X86_LOG_SIZE = 6, // of the register or of the memory
    X86_BASE = 9,     // an enum gpr or X86_RIP; for X86_REGISTER, a ZydisRegister
    X86_INDEX = 14,
    X86_SCALE = 19,
    X86_FORM_BITS = 24,
};

enum x86_kind {
    X86_REGISTER = 1,
    X86_MEMORY,
    X86_IMMEDIATE,
    X86_TARGET
};

// The narrowest type that holds an operand's value.
enum x86_width {
    X86_ZERO,
    X86_INT8,
    X86_UINT8,
    X86_INT16,
    X86_INT32,
    X86_INT64
};

enum {
    X86_RIP = NO_GPR + 1,
    X86_MAX_OPERANDS = 4,
    X86_JUMP_LENGTH = 5, // of a jmp or a call from x86_jump
};

#define X86_INLINE static inline __attribute__((always_inline))

X86_INLINE uint32_t x86_form(enum x86_kind kind, unsigned size, unsigned base) {
    return kind | (unsigned)__builtin_ctz(size) << X86_LOG_SIZE | base << X86_BASE;
}

// Any register that Zydis names, such as ZYDIS_REGISTER_CH or ZYDIS_REGISTER_ZMM0 + 3.
X86_INLINE struct x86_operand reg_named(unsigned name) {
    return (struct x86_operand){x86_form(X86_REGISTER, 8, name), 0};
}

X86_INLINE struct x86_operand reg_sized(unsigned size, enum gpr reg) {
    unsigned first = size == 8   ? ZYDIS_REGISTER_RAX
                     : size == 4 ? ZYDIS_REGISTER_EAX
                     : size == 2 ? ZYDIS_REGISTER_AX
                     : reg < RSP ? ZYDIS_REGISTER_AL
                                 : ZYDIS_REGISTER_SPL - RSP;
    return (struct x86_operand){x86_form(X86_REGISTER, size, first + reg), 0};
}

#define reg8(reg) reg_sized(1, reg)
#define reg16(reg) reg_sized(2, reg)
#define reg32(reg) reg_sized(4, reg)
#define reg64(reg) reg_sized(8, reg)

// Either register may be NO_GPR. The size is 8 for lea, and 1 for a prefetch.
X86_INLINE struct x86_operand mem_indexed(unsigned size, enum gpr base, enum gpr index,
                                          unsigned scale, int64_t displacement) {
    unsigned width = !displacement                          ? X86_ZERO
                     : displacement == (int8_t)displacement ? X86_INT8
                                                            : X86_INT32;
    return (struct x86_operand){x86_form(X86_MEMORY, size, base) | width << X86_WIDTH |
                                    index << X86_INDEX | (index == NO_GPR ? 0 : scale) << X86_SCALE,
                                displacement};
}

X86_INLINE struct x86_operand mem(unsigned size, enum gpr base, int64_t displacement) {
    return mem_indexed(size, base, NO_GPR, 0, displacement);
}

// Memory at an address within 2G of the code, relative to rip.
X86_INLINE struct x86_operand mem_rip(unsigned size, uint64_t address) {
    return (struct x86_operand){x86_form(X86_MEMORY, size, X86_RIP) | NO_GPR << X86_INDEX,
                                (int64_t)address};
}

// It is cut to the size of the first operand, so it may be given as signed or as unsigned.
X86_INLINE struct x86_operand imm(int64_t value) {
    return (struct x86_operand){X86_IMMEDIATE, value};
}

X86_INLINE enum x86_width x86_width_of(int64_t value) {
    return value == (int8_t)value    ? X86_INT8
           : value == (uint8_t)value ? X86_UINT8
           : value == (int16_t)value ? X86_INT16
           : value == (int32_t)value ? X86_INT32
                                     : X86_INT64;
}

// A form is the mnemonic and two operands in `head`, and two more in `tail`.
void x86_emit_form(struct x86_encoder *code, uint64_t head, uint64_t tail, int64_t displacement,
                   int64_t immediate);

// Inline, so that what is known of the form when we are compiled costs nothing when we run.
X86_INLINE void x86_emit(struct x86_encoder *code, ZydisMnemonic mnemonic,
                         const struct x86_operand operands[X86_MAX_OPERANDS]) {
    uint64_t forms[X86_MAX_OPERANDS];
    int64_t displacement = 0, immediate = 0;
#pragma GCC unroll 4
    for (int i = 0; i < X86_MAX_OPERANDS; i++) {
        forms[i] = operands[i].form;
        if ((forms[i] & 7) == X86_MEMORY)
            displacement = operands[i].value;
        if ((forms[i] & 7) == X86_IMMEDIATE) {
            unsigned log_size = i ? forms[0] >> X86_LOG_SIZE & 7 : 3;
            unsigned unused = log_size < 3 ? 64 - (8u << log_size) : 0;
            immediate = (int64_t)((uint64_t)operands[i].value << unused) >> unused;
            forms[i] |= x86_width_of(immediate) << X86_WIDTH;
        }
    }
    x86_emit_form(code,
                  ((uint64_t)mnemonic << X86_FORM_BITS | forms[1]) << X86_FORM_BITS | forms[0],
                  forms[3] << X86_FORM_BITS | forms[2], displacement, immediate);
}

// Up to four operands. As in Zydis, an AVX-512 instruction's second is its mask, k0 for none.
// The last of vblendvpd is given as it is encoded: an immediate of 16 times the register's number.
#define X86_EMIT(code, mnemonic, ...)                                                              \
    x86_emit(code, mnemonic, (const struct x86_operand[X86_MAX_OPERANDS]){__VA_ARGS__})
#define X86(code, name, ...) X86_EMIT(code, ZYDIS_MNEMONIC_##name, __VA_ARGS__)

// The shortest mov. It leaves the flags alone.
X86_INLINE void x86_load_constant(struct x86_encoder *code, enum gpr reg, uint64_t value) {
    if (value >> 32)
        X86(code, MOV, reg64(reg), imm((int64_t)value));
    else
        X86(code, MOV, reg32(reg), imm((int64_t)value));
}

// A jmp, a jcc or a call to an address within 2G. It returns its own end, by which x86_patch gives
// it a new target. X86_LATER is a target that is to be patched.
#define X86_LATER UINT64_MAX
uint64_t x86_jump(struct x86_encoder *code, ZydisMnemonic mnemonic, uint64_t target);
void x86_patch(struct x86_encoder *code, uint64_t jump, uint64_t target);
// The same within 128 bytes, which is all that jrcxz can do.
uint64_t x86_jump_short(struct x86_encoder *code, ZydisMnemonic mnemonic, uint64_t target);
void x86_patch_short(struct x86_encoder *code, uint64_t jump, uint64_t target);
// Whether x86_jump and mem_rip reach the address from anywhere in the buffer.
bool x86_reaches(const struct x86_encoder *code, uint64_t address);
// The jcc for a condition as the CPU encodes it, from 0 to 15. Its lowest bit negates it.
ZydisMnemonic x86_jcc(unsigned condition);

// Bytes as they are: an instruction from elsewhere, or data.
void x86_bytes(struct x86_encoder *code, const void *bytes, size_t length);
// As few no-ops as fill so many bytes, or as bring the address to a multiple of `alignment`.
void x86_nops(struct x86_encoder *code, size_t length);
void x86_align(struct x86_encoder *code, size_t alignment);
