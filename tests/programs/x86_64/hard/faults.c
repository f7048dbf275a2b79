// build: gcc -O2 -static
// expect: exit=0
// Faults in the middle of a rep, in a read-modify-write and in a call are repaired and resumed.
// SIGFPE and SIGILL name the program's own instruction, and data cannot be executed.
#include "programs/x86_64/check.h"

static unsigned char *pages;
static volatile long faults, left_at_fault;
static void *volatile named;

static void repair(int number, siginfo_t *info, void *context) {
    faults++;
    left_at_fault = registers_in(context)[REG_RCX];
    named = info->si_addr;
    mprotect(pages, 2 * 4096, PROT_READ | PROT_WRITE | PROT_EXEC);
}

static void skip(int number, siginfo_t *info, void *context) {
    named = info->si_addr;
    registers_in(context)[REG_RIP] += 2;
}

int main(void) {
    pages = map_pages(2, PROT_READ | PROT_WRITE);
    unsigned char *second = pages + 4096, *to = second - 10;
    handle(SIGSEGV, repair);
    handle(SIGFPE, skip);
    handle(SIGILL, skip);

    mprotect(second, 4096, PROT_NONE);
    long count = 25;
    __asm__ volatile("rep stosb" : "+D"(to), "+c"(count) : "a"(7) : "memory");
    CHECK(faults == 1 && left_at_fault == 15 && named == second && second[14] == 7 && !second[15]);

    mprotect(second, 4096, PROT_READ);
    __asm__ volatile("lock addb $2, %0" : "+m"(*second));
    CHECK(faults == 2 && *second == 9);

    *second = 0xc3; // ret
    mprotect(second, 4096, PROT_READ);
    ((void (*)(void))second)();
    CHECK(faults == 3 && named == second);

    void *here;
    __asm__ volatile("lea 1f(%%rip), %0; xor %%ecx, %%ecx; 1: div %%ecx"
                     : "=S"(here)
                     :
                     : "rax", "rcx", "rdx", "memory");
    CHECK(named == here);
    __asm__ volatile("lea 1f(%%rip), %0; 1: ud2" : "=S"(here) : : "memory");
    CHECK(named == here);
    puts("faults resumed");
}
