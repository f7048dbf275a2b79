// A call is watched through its return address on the stack: the `ret` that reads it ends the call,
// and recursion costs nothing.
#include "counters/native/debug_registers.h"

#include <stddef.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/user.h>

enum {
    CONTROL = 7,
    WATCH_FIRST_BYTE = 1 | 3 << 16, // register 0 is on, for reads and writes of one byte
    RESUME_FLAG = 1 << 16,
};

bool debug_registers_supported(void) {
    return true;
}

static struct user_regs_struct registers_of(pid_t task) {
    struct user_regs_struct registers = {0};
    ptrace(PTRACE_GETREGS, task, 0, &registers);
    return registers;
}

static uint64_t peek(pid_t task, uint64_t address) {
    return (uint64_t)ptrace(PTRACE_PEEKDATA, task, address, 0);
}

static bool set_register(pid_t task, size_t number, uint64_t value) {
    return ptrace(PTRACE_POKEUSER, task, offsetof(struct user, u_debugreg) + number * sizeof value,
                  value) == 0;
}

bool debug_break_at(pid_t task, const uint64_t *addresses, size_t count) {
    uint64_t control = 0;
    bool done = set_register(task, CONTROL, 0);
    for (size_t i = 0; done && i < count; i++) {
        done = set_register(task, i, addresses[i]);
        control |= 1U << 2 * i;
    }
    return done && set_register(task, CONTROL, control);
}

// The stop at the entry has set the resume flag, which would hide this one execution from a
// counting breakpoint on the same instruction.
static bool clear_resume_flag(pid_t task) {
    size_t place = offsetof(struct user, regs.eflags);
    long flags = ptrace(PTRACE_PEEKUSER, task, place, 0);
    return ptrace(PTRACE_POKEUSER, task, place, flags & ~RESUME_FLAG) == 0;
}

bool debug_watch_call(pid_t task, struct watched_call *call) {
    struct user_regs_struct now = registers_of(task);
    *call = (struct watched_call){now.rip, now.rsp, peek(task, now.rsp), .sees_jumps = true};
    return set_register(task, CONTROL, 0) && set_register(task, 0, now.rsp) &&
           set_register(task, CONTROL, WATCH_FIRST_BYTE) && clear_resume_flag(task);
}

enum call_news debug_call_news(pid_t task, struct watched_call *call) {
    struct user_regs_struct now = registers_of(task);
    // A new call through the same slot shows that a jump or an exception has left already.
    if (peek(task, call->stack) != call->return_address ||
        (now.rsp == call->stack && now.rip == call->entry))
        return CALL_LEFT_UNSEEN;
    return now.rsp <= call->stack ? CALL_LASTS : CALL_RETURNED; // an unwinder may only have looked
}

static bool is_among(uint8_t byte, const char *bytes) {
    return byte && strchr(bytes, byte);
}

// Left out are instructions that may start more than once (string instructions, gathers, scatters
// and system calls), and those that trap or that a hypervisor emulates.
bool debug_counts_exactly(const uint8_t *code, size_t before, size_t after) {
    (void)before;
    while (after && (is_among(*code, "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3") ||
                     (*code & 0xf0) == 0x40))
        code++, after--;
    if (after < 5)
        return after && *code == 0xc3;
    if (code[0] == 0x0f)
        return !is_among(code[1], "\x01\x05\x0b\x31\x33\x34\xa2");
    if (code[0] == 0xc4 || code[0] == 0x62)
        return !is_among(code[code[0] == 0xc4 ? 3 : 4], "\x90\x91\x92\x93\xa0\xa1\xa2\xa3");
    return !is_among(*code, "\x6c\x6d\x6e\x6f\x90\xa4\xa5\xa6\xa7\xaa\xab\xac\xad\xae\xaf\xcc\xcd");
}
