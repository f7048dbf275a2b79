// A return address need not be on the stack, so a call is watched through two breakpoints: where it
// returns to, and on the call itself, which runs again in that frame only after a jump has left it.
#include "counters/native/debug_registers.h"

#include <elf.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

enum {
    ON_IN_USER_MODE = 0xf << 5 | 2 << 1 | 1, // for all four bytes of the instruction
    LINK_REGISTER = 30
};

struct breakpoints {
    uint64_t information;
    struct breakpoint {
        uint64_t address;
        uint32_t control, padding;
    } slots[DEBUG_REGISTERS];
};

bool debug_registers_supported(void) {
    return true;
}

// A slot that has once been written stays taken, so no more are written than are in use.
bool debug_break_at(pid_t task, const uint64_t *addresses, size_t count) {
    struct breakpoints set = {0};
    struct iovec area = {&set, sizeof set};
    if (ptrace(PTRACE_GETREGSET, task, NT_ARM_HW_BREAK, &area) != 0)
        return false;
    size_t used = 0;
    for (size_t i = 0; i < DEBUG_REGISTERS; i++) {
        if (i < count || set.slots[i].address)
            used = i + 1;
        set.slots[i].address = i < count ? addresses[i] : set.slots[i].address;
        set.slots[i].control = i < count ? ON_IN_USER_MODE : 0;
    }
    area.iov_len = sizeof set.information + used * sizeof *set.slots;
    return ptrace(PTRACE_SETREGSET, task, NT_ARM_HW_BREAK, &area) == 0;
}

static struct user_regs_struct registers_of(pid_t task) {
    struct user_regs_struct registers = {0};
    ptrace(PTRACE_GETREGSET, task, NT_PRSTATUS, &(struct iovec){&registers, sizeof registers});
    return registers;
}

static bool break_around(pid_t task, const struct watched_call *call) {
    return debug_break_at(task, (uint64_t[]){call->return_address, call->return_address - 4}, 2);
}

bool debug_watch_call(pid_t task, struct watched_call *call) {
    struct user_regs_struct now = registers_of(task);
    *call = (struct watched_call){now.pc, now.sp, .return_address = now.regs[LINK_REGISTER]};
    return break_around(task, call);
}

enum call_news debug_call_news(pid_t task, struct watched_call *call) {
    struct user_regs_struct now = registers_of(task);
    if (!call->stepping && now.sp >= call->stack)
        return now.pc == call->return_address && now.sp == call->stack ? CALL_RETURNED
                                                                       : CALL_LEFT_UNSEEN;
    // Recursion has come through the same place. A breakpoint must be lifted to be passed.
    call->stepping = !call->stepping;
    if (call->stepping)
        debug_break_at(task, NULL, 0);
    else
        break_around(task, call);
    return CALL_LASTS;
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
