// With no registers, a sample has no callers but those that frame pointers give.
#include "counters/sampling/unwind_registers.h"

uint64_t unwind_register_mask(void) {
    return 0;
}

struct unwind_registers unwind_registers(const uint64_t *sampled) {
    (void)sampled;
    return (struct unwind_registers){0};
}
