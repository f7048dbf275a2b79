// perf and DWARF both number x0 to x30 and then sp. perf puts pc after them.
#include "counters/sampling/unwind_registers.h"

#include "base/memory.h"

#include <string.h>

enum {
    STACK_POINTER = 31,
    PROGRAM_COUNTER = 32
};

uint64_t unwind_register_mask(void) {
    return (2ULL << PROGRAM_COUNTER) - 1;
}

struct unwind_registers unwind_registers(const uint64_t *sampled) {
    struct unwind_registers registers = {.count = STACK_POINTER + 1,
                                         .stack_pointer = STACK_POINTER,
                                         .instruction = sampled[PROGRAM_COUNTER]};
    memcpy(registers.values, sampled, registers.count * sizeof *sampled);
    return registers;
}
