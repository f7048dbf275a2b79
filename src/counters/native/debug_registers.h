// The debug registers of a task that ptrace has stopped. After a failure, errno says why.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

enum {
    DEBUG_REGISTERS = 4
};

struct watched_call {
    uint64_t entry, stack, return_address; // as they were at the function's first instruction
    bool sees_jumps; // else a task that ends inside the call may have left it long before
    bool stepping;   // the task must be resumed for one instruction, and its trap is ours
};

enum call_news {
    CALL_LASTS,
    CALL_RETURNED,
    CALL_LEFT_UNSEEN // by a jump or an exception, some time ago
};

bool debug_registers_supported(void);
// Each of these replaces what was set before.
bool debug_break_at(pid_t task, const uint64_t *addresses, size_t count);
// For a task at a function's first instruction: makes it trap when that call may have ended.
bool debug_watch_call(pid_t task, struct watched_call *call);
// For each such trap, and for any stop while `stepping`.
enum call_news debug_call_news(pid_t task, struct watched_call *call);

// Whether a breakpoint on the instruction at `code` counts each execution exactly once. `before`
// and `after` say how many bytes can be read on either side.
bool debug_counts_exactly(const uint8_t *code, size_t before, size_t after);
