// build: gcc -O2
// expect: exit=0
// A SIGSEGV handler sees the exact RIP, address, flags and all 15 general
// registers of the faulting store, edits them and XMM0, and resumes elsewhere.
#define _GNU_SOURCE
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>
#define CHECK(c)                                                                                   \
    do {                                                                                           \
        if (!(c)) {                                                                                \
            printf("FAIL line %d: %s\n", __LINE__, #c);                                            \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

uint64_t after[17], rsp_at_fault;
extern char fault_pc[], resume_pc[];
void probe(void);
__asm__(".text\nprobe:\n"
        ".irp r,rbx,rbp,r12,r13,r14,r15\n push %\\r\n.endr\n"
        " mov %rsp, rsp_at_fault(%rip)\n"
        " pxor %xmm0, %xmm0\n"
        ".set n,0\n.irp r,r8,r9,r10,r11,r12,r13,r14,r15,rdi,rsi,rbp,rbx,rdx,rax,rcx\n"
        " mov $0x100+n, %\\r\n.set n,n+1\n.endr\n"
        " cmp %r9, %r8\n" // CF, PF, AF, SF set; ZF, OF clear
        "fault_pc: mov %rcx, 8(%rax)\n"
        " ud2\n"
        "resume_pc:\n"
        ".set n,0\n.irp r,r8,r9,r10,r11,r12,r13,r14,r15,rdi,rsi,rbp,rbx,rdx,rax,rcx\n"
        " mov %\\r, after+8*n(%rip)\n.set n,n+1\n.endr\n"
        " pushf\n pop after+8*15(%rip)\n"
        " movq %xmm0, after+8*16(%rip)\n"
        ".irp r,r15,r14,r13,r12,rbp,rbx\n pop %\\r\n.endr\n ret\n");

static greg_t seen[NGREG];
static void *addr;
static int code;

static void handler(int sig, siginfo_t *si, void *p) {
    mcontext_t *m = &((ucontext_t *)p)->uc_mcontext;
    for (int i = 0; i < NGREG; i++)
        seen[i] = m->gregs[i];
    addr = si->si_addr;
    code = si->si_code;
    for (int i = REG_R8; i <= REG_RCX; i++)
        m->gregs[i] = 0x7000 + i;
    m->gregs[REG_EFL] = (m->gregs[REG_EFL] & ~0x8d5) | 0x840;
    m->gregs[REG_RIP] = (greg_t)resume_pc;
    m->fpregs->_xmm[0].element[0] = 0xfeed;
}

int main(void) {
    struct sigaction sa = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO};
    sigaction(SIGSEGV, &sa, NULL);
    for (int round = 0; round < 100; round++) {
        probe();
        CHECK(seen[REG_RIP] == (greg_t)fault_pc);
        CHECK(seen[REG_RSP] == (greg_t)rsp_at_fault);
        CHECK(addr == (void *)(0x100 + REG_RAX + 8) && code == SEGV_MAPERR);
        for (int i = REG_R8; i <= REG_RCX; i++)
            CHECK(seen[i] == 0x100 + i);
        for (int i = REG_R8; i <= REG_RCX; i++)
            CHECK(after[i] == 0x7000u + i);
        CHECK((seen[REG_EFL] & 0x8d5) == 0x95);
        CHECK((after[15] & 0x8d5) == 0x840);
        CHECK(after[16] == 0xfeed);
    }
    puts("context read and edited 100 times");
}
