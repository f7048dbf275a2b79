// Writes the few instructions that the translator adds, and keeps track of where the program's
// state is before each of them. To learn the state at an address, write that code again with
// `probe` set.
#pragma once

#include "trace/translate/layout.h"

enum {
    PC_CONSTANT = NO_GPR,
    PC_IN_CONTROL
};

struct whereabouts {
    uint64_t pc;      // the program's next instruction, if `pc_place` is PC_CONSTANT
    uint8_t pc_place; // otherwise the register that holds it, or PC_IN_CONTROL
    uint16_t parked;  // the registers that are in the control page
    uint8_t borrowed; // a register whose value is in `holder`, or NO_GPR
    uint8_t holder;
    uint8_t retired;     // how many of the block's instructions are in the unfinished record
    bool facts_recorded; // of an instruction that has not retired
    bool in_syscall;     // just after the program's system call, before rcx is corrected
    bool timing;         // in the load timer, whose faults are not the program's
};

enum {
    ASSEMBLER_CAPACITY = 0x8000
};

struct assembler {
    uint32_t start, at; // offsets in the cache
    struct whereabouts now;
    uint32_t probe;
    bool found;
    struct whereabouts at_probe;
    uint8_t bytes[ASSEMBLER_CAPACITY];
};

// Memory at base + index * scale + displacement.
struct place {
    uint8_t base, index, scale;
    int32_t displacement;
};

enum {
    IN_CACHE = NO_GPR + 1
}; // as a base: the displacement is an offset in the cache

static inline struct place in_cache(uint32_t offset) {
    return (struct place){IN_CACHE, NO_GPR, 1, (int32_t)offset};
}

static inline struct place at_register(enum gpr base, int32_t displacement) {
    return (struct place){(uint8_t)base, NO_GPR, 1, displacement};
}

static inline struct place at_sum(enum gpr base, enum gpr index, uint8_t scale) {
    return (struct place){(uint8_t)base, (uint8_t)index, scale, 0};
}

// Instructions with a register and a memory operand. 0x10000 asks for 64 bits.
enum operation {
    STORE_32 = 0x89,
    STORE = 0x10089,
    LOAD_32 = 0x8b,
    LOAD = 0x1008b,
    LOAD_BYTE = 0x0fb6,
    LOAD_16 = 0x0fb7,
    EXCHANGE_32 = 0x87,
    LEA_32 = 0x8d,
    LEA = 0x1008d,
};

// Starts in the state between blocks.
void assembler_start(struct assembler *as, uint32_t offset, uint32_t probe, uint64_t pc);

// One whole instruction, or the load timer.
void put_raw(struct assembler *as, const uint8_t *bytes, size_t length);
#define PUT(as, ...)                                                                               \
    put_raw(as, (const uint8_t[]){__VA_ARGS__}, sizeof(const uint8_t[]){__VA_ARGS__})
// Bytes that are never executed.
void put_padding(struct assembler *as, uint32_t length);

void put_operation(struct assembler *as, enum operation operation, enum gpr reg,
                   struct place place);
void put_store_constant(struct assembler *as, struct place place, int32_t value);
void put_store_constant_32(struct assembler *as, struct place place, int32_t value);
void put_move(struct assembler *as, enum gpr to, enum gpr from);
void put_constant(struct assembler *as, enum gpr reg, uint64_t value);
void put_push(struct assembler *as, enum gpr reg);
void put_push_constant(struct assembler *as, int32_t value);
void put_push_from(struct assembler *as, struct place place);
void put_pop(struct assembler *as, enum gpr reg);

void put_store_opmask(struct assembler *as, struct place place, unsigned number, unsigned bits);
void put_store_vector(struct assembler *as, struct place place, unsigned number, unsigned size);

void put_park(struct assembler *as, enum gpr reg);
void put_unpark(struct assembler *as, enum gpr reg);
void put_borrow(struct assembler *as, enum gpr reg, enum gpr holder);
void put_give_back(struct assembler *as);

// Each jump returns a label, the offset of its end. A target of 0 is filled in by a `land` call.
enum {
    JUMP_LENGTH = 5
};
uint32_t put_jump(struct assembler *as, uint32_t target);
uint32_t put_branch(struct assembler *as, unsigned condition);
uint32_t put_near_jump(struct assembler *as, uint32_t target);
uint32_t put_near_jump_if_no_rcx(struct assembler *as, uint32_t target);
// It overwrites rcx, and has no target yet.
uint32_t put_near_jump_if_equal(struct assembler *as, enum gpr reg, uint64_t value);
// If bits 8 to 15 of r11 are zero. Either way rcx is then borrowed, and held in r10. jrcxz is the
// only branch that leaves the flags alone. The first instruction is as long as a jump.
uint32_t put_near_jump_if_low_r11(struct assembler *as, uint32_t target);
void put_jump_through(struct assembler *as, struct place place);
void land(struct assembler *as, uint32_t label);
void land_near(struct assembler *as, uint32_t label);
