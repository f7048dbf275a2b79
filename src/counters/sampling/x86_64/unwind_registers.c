#include "counters/sampling/unwind_registers.h"

#include "base/memory.h"

#include <asm/perf_regs.h>

// In DWARF's order. The segment registers are left out, since the kernel refuses some of them.
static const int numbers[] = {
    PERF_REG_X86_AX,  PERF_REG_X86_DX,  PERF_REG_X86_CX,  PERF_REG_X86_BX,  PERF_REG_X86_SI,
    PERF_REG_X86_DI,  PERF_REG_X86_BP,  PERF_REG_X86_SP,  PERF_REG_X86_R8,  PERF_REG_X86_R9,
    PERF_REG_X86_R10, PERF_REG_X86_R11, PERF_REG_X86_R12, PERF_REG_X86_R13, PERF_REG_X86_R14,
    PERF_REG_X86_R15, PERF_REG_X86_IP,
};

uint64_t unwind_register_mask(void) {
    uint64_t mask = 0;
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        mask |= 1ULL << numbers[i];
    return mask;
}

struct unwind_registers unwind_registers(const uint64_t *sampled) {
    struct unwind_registers registers = {.count = COUNT_OF(numbers), .stack_pointer = 7};
    uint64_t mask = unwind_register_mask();
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        registers.values[i] = sampled[__builtin_popcountll(mask & ((1ULL << numbers[i]) - 1))];
    registers.instruction = registers.values[registers.count - 1];
    return registers;
}
