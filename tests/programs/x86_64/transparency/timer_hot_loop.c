// build: gcc -O2
// expect: exit=0
// Timer signals interrupt a loop that makes no system call while CF, DF, general
// and vector registers are live. The handler clobbers them and checks that the
// interrupted RIP is one of the loop's own instructions.
#define _GNU_SOURCE
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <ucontext.h>
#define CHECK(c)                                                                                   \
    do {                                                                                           \
        if (!(c)) {                                                                                \
            printf("FAIL line %d: %s\n", __LINE__, #c);                                            \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

volatile int stop;
uint64_t result[4], cell;
extern char spin_begin[], spin_end[];
void spin(void);
// Each pass adds 1 to r8 directly, and to r9 (through CF), xmm1 and cell.
__asm__(".text\nspin:\n"
        " xor %r8d, %r8d\n xor %r9d, %r9d\n mov %r8, cell(%rip)\n"
        " pxor %xmm1, %xmm1\n mov $1, %eax\n movq %rax, %xmm15\n std\n"
        "spin_begin:\n"
        " stc\n lea 1(%r8), %r8\n mov cell(%rip), %rdx\n paddq %xmm15, %xmm1\n"
        " lea 1(%rdx), %rdx\n mov %rdx, cell(%rip)\n jmp 1f\n ud2\n"
        "1: adc $0, %r9\n cmpl $0, stop(%rip)\n je spin_begin\n"
        "spin_end:\n"
        " pushf\n pop result+24(%rip)\n cld\n"
        " mov %r8, result(%rip)\n mov %r9, result+8(%rip)\n movq %xmm1, result+16(%rip)\n ret\n");

static volatile int in_loop, foreign_pc, df_in_handler;

static void arm(void) {
    struct itimerval t = {.it_value = {0, 300}};
    setitimer(ITIMER_REAL, &t, NULL);
}

static void handler(int sig, siginfo_t *si, void *p) {
    static long usec = 300;
    static int started;
    char *pc = (char *)((ucontext_t *)p)->uc_mcontext.gregs[REG_RIP];
    if (__builtin_ia32_readeflags_u64() & 0x400)
        df_in_handler = 1;
    __asm__ volatile(
        "pcmpeqd %%xmm1, %%xmm1; pcmpeqd %%xmm15, %%xmm15; xor %%r8d, %%r8d; xor %%r9d, %%r9d" ::
            : "xmm1", "xmm15", "r8", "r9", "cc");
    if (pc >= spin_begin && pc < spin_end) {
        started = 1;
        in_loop++;
    } else if (started) {
        foreign_pc++;
    } else if (usec < 100000) {
        usec *= 2; // too early: leave the program more time to reach the loop
    } else {
        foreign_pc++;
    }
    if (in_loop >= 100 || foreign_pc) {
        stop = 1;
        return;
    }
    struct itimerval t = {.it_value = {0, started ? 300 : usec}};
    setitimer(ITIMER_REAL, &t, NULL);
}

int main(void) {
    struct sigaction sa = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO};
    sigaction(SIGALRM, &sa, NULL);
    arm();
    spin();
    CHECK(!foreign_pc);
    CHECK(result[0] == result[1] && result[0] == result[2] && result[0] == cell);
    CHECK(result[3] & 0x400);
    CHECK(!df_in_handler);
    printf("%d interruptions, state intact\n", in_loop);
}
