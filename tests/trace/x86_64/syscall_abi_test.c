// Which table a system call's number is from must not be told by rcx, which FRED leaves alone.
#include "support/test.h"
#include "trace/follow/cpu.h"

#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void call_natively(void) {
    syscall(SYS_getppid);
}

static void call_by_interrupt(void) {
    long number = 20; // getpid in the 32-bit table, and writev in ours
    __asm__ volatile("int $0x80" : "+a"(number) : : "r8", "r9", "r10", "r11", "memory");
}

static int64_t number_seen(void (*call)(void), bool rcx_is_rip) {
    struct thread thread = {.tid = fork()};
    if (thread.tid == 0) {
        long result = SYS_kill, pid = getpid();
        if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) != 0)
            _exit(1);
        __asm__ volatile("syscall" : "+a"(result) : "D"(pid), "S"(SIGSTOP) : "rcx", "r11");
        call();
        _exit(0);
    }
    int status;
    waitpid(thread.tid, &status, 0);
    if (!WIFSTOPPED(status))
        skip_because("ptrace is refused here");
    ptrace(PTRACE_SETOPTIONS, thread.tid, NULL, PTRACE_O_TRACESYSGOOD);
    ptrace(PTRACE_SYSCALL, thread.tid, NULL, NULL);
    waitpid(thread.tid, &status, 0);
    bool can_tell = WSTOPSIG(status) == (SIGTRAP | 0x80) && thread_load_registers(&thread) &&
                    ptrace(PTRACE_GET_SYSCALL_INFO, thread.tid, 0, NULL) > 0;
    thread.registers.rcx = rcx_is_rip ? thread.registers.rip : 0;
    int64_t number = cpu_syscall_entry(&thread).number;
    kill(thread.tid, SIGKILL);
    waitpid(thread.tid, &status, 0);
    if (!can_tell)
        skip_because("this kernel lacks int 0x80 or PTRACE_GET_SYSCALL_INFO");
    return number;
}

TEST(syscall_is_native_whatever_rcx_holds) {
    assert_int_equal(number_seen(call_natively, false), SYS_getppid);
}

TEST(int_0x80_is_legacy_whatever_rcx_holds) {
    assert_int_equal(number_seen(call_by_interrupt, true), -1);
}
