// Reads an instruction's run-time values from a stopped thread.
#pragma once

#include "trace/follow/watch.h"
#include "trace/x86_64/accesses.h"

enum {
    TRAP_FLAG = 0x100,
    ALIGNMENT_CHECK_FLAG = 0x40000,
};

uint64_t register_get(const struct user_regs_struct *registers, enum gpr reg);
void register_set(struct user_regs_struct *registers, enum gpr reg, uint64_t value);

struct system_call syscall_from_registers(const struct user_regs_struct *registers,
                                          uint64_t number);
enum frame_change instruction_frame_change(const struct instruction *instruction);

// For a thread that stands at the instruction.
void values_read_before(struct runtime_values *values, const struct instruction *instruction,
                        struct thread *thread);
// Completes them, for a thread that has just retired it.
void values_read_after(struct runtime_values *values, const struct instruction *instruction,
                       struct thread *thread);
