// Finds a sample's callers from its copy of the registers and the stack, with the programs' own
// unwinding tables.
#pragma once

#include "counters/sampling/sampler.h"

struct spaces;
struct unwinder;

// The registers that a sample must carry, for perf's sample_regs_user.
uint64_t unwind_register_mask(void);
// Puts them in DWARF's order, and gives their number and the places of two of them.
enum {
    MOST_DWARF_REGISTERS = 33
};
struct unwind_registers {
    uint64_t values[MOST_DWARF_REGISTERS];
    unsigned count, stack_pointer;
    uint64_t instruction;
};
struct unwind_registers unwind_registers(const uint64_t *sampled);

// Gives the number of return addresses found, innermost first. `*unwinder` starts as NULL.
size_t unwind_sample(struct unwinder **unwinder, const struct spaces *spaces,
                     const struct sample *sample, uint64_t *callers, size_t room);
void unwinder_delete(struct unwinder *unwinder);
