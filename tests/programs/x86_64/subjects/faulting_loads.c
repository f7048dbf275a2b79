// build: gcc -O2
// Makes read-modify-writes that fault, often enough for a sampler of loads to meet some. Each must
// be reported once, as a write to its own address.
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <ucontext.h>

enum {
    FAULTS = 20000,
    WRITE_FAULT = 2
};

static char *volatile expected;
static volatile int right;

static void on_fault(int number, siginfo_t *info, void *context) {
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    right += number == SIGSEGV && info->si_addr == expected && registers[REG_ERR] & WRITE_FAULT;
    registers[REG_RIP] += 2;
}

int main(void) {
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO}, NULL);
    char *page = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; i < FAULTS; i++) {
        expected = page + i % 4096;
        __asm__ volatile("incb (%0)" ::"a"(expected) : "memory", "cc");
    }
    printf("%d faults, each at its address\n", right);
}
