// What one AArch64 instruction does with memory and the general registers, and where it leads.
#pragma once

#include "base/aarch64/encoding.h"
#include "base/flow.h"

// General registers, numbered as the CPU encodes them.
enum gpr {
    X0,
    X1,
    X2,
    X3,
    X8 = 8,
    X14 = 14,
    X15,
    X16,
    X17,
    X18,
    X29 = 29,
    X30,
    SP,
    NO_GPR
};

typedef uint32_t gpr_set;

static inline gpr_set gpr_bit(unsigned reg) {
    return (gpr_set)(1ull << reg); // 0 for NO_GPR
}

// How an index is widened, as encoded.
enum extension {
    EXTEND_UNSIGNED = 2, // of 32 bits, like EXTEND_SIGNED
    EXTEND_NONE = 3,
    EXTEND_SIGNED = 6,
};

// Memory at base + index * scale + displacement, with the registers as they are before the
// instruction runs. An address relative to the instruction has become a displacement.
struct operand {
    uint64_t displacement;
    uint16_t size;
    uint8_t base, index; // enum gpr
    uint8_t scale, extension;
    bool aligned : 1;       // the address is rounded down to a multiple of the size
    bool authenticated : 1; // the base has a signature
    bool reads : 1, writes : 1, flushes : 1;
    bool prefetches : 1; // it is not in `operand_count`, unless it has been shown
};

// Or so it seems, since optimised code may use x29 for anything.
static inline bool operand_is_in_frame(const struct operand *operand) {
    return (operand->base == SP || operand->base == X29) && operand->index == NO_GPR;
}

// How the accesses follow from the operand. Those of SVE are left to the tracer.
enum shape {
    SHAPE_PLAIN,
    SHAPE_SCALABLE,
    SHAPE_GATHERED, // scalable, with addresses from a vector
};

enum {
    INSTRUCTION_MAX_LENGTH = INSTRUCTION_LENGTH
};

struct instruction {
    uint64_t address;
    uint64_t target; // of a direct jump or call, or the result of adr and adrp
    int64_t increment;
    struct operand operands[1];
    const char *extension; // that FLOW_UNSUPPORTED belongs to
    union {
        uint32_t word;
        uint8_t bytes[INSTRUCTION_LENGTH];
    };
    // Where an encoding is not worth telling apart, these have more registers than they should.
    gpr_set used, read, written;
    uint8_t length, operand_count;
    uint8_t flow, shape;
    uint8_t incremented; // a written register that only has `increment` added to it, or NO_GPR
    bool is_constant : 1, is_literal : 1;
    bool tests_flags : 1, sets_flags : 1;
    bool atomic : 1; // a store-exclusive too, but not its load
    bool acquires : 1, fetches_and_adds : 1, pauses : 1;
};

static inline uint64_t instruction_end(const struct instruction *instruction) {
    return instruction->address + instruction->length;
}

// For the decoder. Register 31 counts as zero.
static inline void instruction_reads(struct instruction *instruction, unsigned number) {
    instruction->read |= gpr_bit(number) & ~gpr_bit(REGISTER_31);
}

static inline void instruction_writes(struct instruction *instruction, unsigned number) {
    instruction->written |= gpr_bit(number) & ~gpr_bit(REGISTER_31);
}
