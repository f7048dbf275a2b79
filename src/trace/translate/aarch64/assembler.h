// Writes the code of a translation, and keeps track of where the program's state is before each
// instruction. To learn the state at an offset, write that code again with `probe` set. Addresses
// are offsets in the code cache. No added instruction changes a flag.
#pragma once

#include "base/aarch64/encoder.h"
#include "trace/translate/arch.h"

enum {
    PC_CONSTANT = NO_GPR,
    PC_IN_CONTROL
};

// In the routine that makes the program's system calls.
enum call_stage {
    CALL_NONE,
    CALL_BEFORE,
    CALL_AT, // it has been recorded
    CALL_AFTER
};

// Which of SVE's registers are saved, while a system call of ours would clear them.
enum saved_vectors {
    SAVED_NONE,
    SAVED_BUT_FIRST_FAULT,
    SAVED_ALL
};

// The vectors end here, and are followed by the predicates and the first-fault register.
enum {
    VECTOR_AREA = 0x3000
};

struct state_location {
    uint64_t pc;      // the program's next instruction, if `pc_place` is PC_CONSTANT
    uint8_t pc_place; // otherwise the register that holds it, or PC_IN_CONTROL
    gpr_set spilled;  // the registers that are in the control page
    // A register that holds only a part of `constant` so far, or NO_GPR.
    uint8_t incomplete;
    uint64_t constant;
    // Unless NO_GPR: a store-exclusive has retired if this register is 0, and is to set `status`.
    uint8_t outcome, status;
    uint8_t call_stage, saved_vectors;
    struct stop_point point;
};

// The registers that are taken from the program.
struct reserved_registers {
    enum gpr scratch, cursor, control;
};

static const struct reserved_registers between_blocks = {SCRATCH_REGISTER, CURSOR_REGISTER,
                                                         CONTROL_REGISTER};

struct assembler {
    uint32_t origin, count;
    struct reserved_registers reserved;
    struct state_location now;
    uint32_t probe;
    bool found;
    struct state_location at_probe;
    uint32_t words[ASSEMBLER_CAPACITY / INSTRUCTION_LENGTH];
};

static inline uint32_t here(const struct assembler *as) {
    return as->origin + as->count * INSTRUCTION_LENGTH;
}

// One instruction, which starts with the state as it is now.
static inline void put(struct assembler *as, uint32_t word) {
    if (as->probe == here(as)) {
        as->found = true;
        as->at_probe = as->now;
    }
    as->words[as->count++ % COUNT_OF(as->words)] = word; // assembler_finish sees an overflow
}

static inline void retire(struct assembler *as, uint64_t next) {
    as->now.point.retired++;
    as->now.pc = next;
}

// Sets the state of a routine's entry: between blocks, with the program's next address in the
// scratch register.
void expect_pc_in_scratch(struct assembler *as);

// Instructions that only translations have, without their operands.
#define DSB_LOADS 0xd50339bfu
#define SVC 0xd4000001u
#define READ_COUNTER 0xd53be040u // mrs cntvct_el0
#define READ_VECTOR_LENGTH 0x04bf5020u
#define STORE_VECTOR 0xe5804000u
#define STORE_PREDICATE 0xe5800000u
#define LOAD_VECTOR 0x85804000u
#define LOAD_PREDICATE 0x85800000u

static inline void put_operation(struct assembler *as, uint32_t operation, unsigned result,
                                 unsigned first, unsigned second) {
    put(as, encode_operation(operation, result, first, second));
}

// Both may be the stack pointer. The value has up to 24 bits.
void put_add(struct assembler *as, unsigned result, unsigned source, int64_t value);
void put_unsigned_field(struct assembler *as, unsigned result, unsigned source, unsigned low,
                        unsigned width);
// Without the tag in its top byte.
void put_untagged(struct assembler *as, unsigned result, unsigned source);
void put_constant(struct assembler *as, unsigned reg, uint64_t value);
// The same in two parts, for a register of the program's. The first is one instruction, after which
// the state counts the register as set.
void put_constant_start(struct assembler *as, unsigned reg, uint64_t value);
void put_constant_rest(struct assembler *as, unsigned reg, uint64_t value);
// The address of the instruction that is so many after this one.
void put_code_address(struct assembler *as, unsigned reg, unsigned distance);

// Of 1, 2, 4 or 8 bytes, at a multiple of that from the base.
void put_load(struct assembler *as, unsigned size, unsigned reg, unsigned base, size_t offset);
void put_store(struct assembler *as, unsigned size, unsigned reg, unsigned base, size_t offset);
void put_load_acquire(struct assembler *as, unsigned size, unsigned reg, unsigned base);
void put_store_release(struct assembler *as, unsigned size, unsigned reg, unsigned base);

#define CONTROL_SIZE(field) sizeof((struct control *)0)->field
#define put_get(as, reg, field)                                                                    \
    put_load(as, CONTROL_SIZE(field), reg, (as)->reserved.control, CONTROL(field))
#define put_set(as, field, reg)                                                                    \
    put_store(as, CONTROL_SIZE(field), reg, (as)->reserved.control, CONTROL(field))
#define put_field_address(as, reg, field) put_add(as, reg, (as)->reserved.control, CONTROL(field))

// To the control page and back.
void put_spill(struct assembler *as, unsigned reg);
void put_restore(struct assembler *as, unsigned reg);
// Gives the program the reserved registers back that are not among these, and takes these instead.
void put_reserve(struct assembler *as, struct reserved_registers wanted);
// The control register serves as a second scratch register, since one instruction sets it again.
void put_control_address(struct assembler *as);

// The cursor register is kept in the control page while it is used for something else. A cursor is
// always there.
void put_save(struct assembler *as, const struct routines *routines);
void put_reload(struct assembler *as, const struct routines *routines);

// Each returns a label. If its target is LATER, a `patch` call makes it lead to the next
// instruction that is written. A jump reaches the whole cache, and a branch its own fragment.
#define LATER 0
uint32_t put_jump(struct assembler *as, uint32_t target);
// `branch` has its condition and its register.
uint32_t put_branch(struct assembler *as, uint32_t branch, uint32_t target);
void put_jump_to_register(struct assembler *as, unsigned reg);
void patch(struct assembler *as, uint32_t label);
