// The debug registers of a task that ptrace has stopped. After a failure, errno says why.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum {
    DEBUG_REGISTERS = 4
};

struct task_position {
    uint64_t instruction, stack;
};

bool debug_registers_supported(void);
struct task_position debug_position(pid_t task);
// Each of these replaces what was set before.
bool debug_break_at(pid_t task, const uint64_t *addresses, size_t count);
bool debug_watch(pid_t task, uint64_t address);

// Whether a breakpoint on the instruction at `code` counts each execution exactly once. `before`
// and `after` say how many bytes can be read on either side.
bool debug_counts_exactly(const uint8_t *code, size_t before, size_t after);
