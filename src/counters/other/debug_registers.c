// On AArch64 a return address need not be on the stack, so there is none to watch.
#include "counters/debug_registers.h"

#include <errno.h>
#include <string.h>

bool debug_registers_supported(void) {
    return false;
}

struct task_position debug_position(pid_t task) {
    (void)task;
    return (struct task_position){0};
}

bool debug_break_at(pid_t task, const uint64_t *addresses, size_t count) {
    (void)task, (void)addresses, (void)count;
    errno = ENOSYS;
    return false;
}

bool debug_watch(pid_t task, uint64_t address) {
    return debug_break_at(task, &address, 1);
}

// A system call may start twice, and a trap soon after a load-exclusive fails its loop for ever.
bool debug_counts_exactly(const uint8_t *code, size_t before, size_t after) {
    enum {
        LONGEST_EXCLUSIVE_SEQUENCE = 64
    };
    uint32_t word;
    for (size_t back = 0; after >= 4 && back <= before && back <= LONGEST_EXCLUSIVE_SEQUENCE;
         back += 4) {
        memcpy(&word, code - back, sizeof word);
        bool raises_exception = (word & 0xff000000) == 0xd4000000;
        bool loads_exclusive = (word & 0x3fc00000) == 0x08400000;
        if (loads_exclusive || (back == 0 && raises_exception))
            return false;
    }
    return after >= 4;
}
