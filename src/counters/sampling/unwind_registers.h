// The registers from which a sample is unwound, on each architecture.
#pragma once

#include <stdint.h>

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
