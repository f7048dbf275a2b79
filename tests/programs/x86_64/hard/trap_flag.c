// build: gcc -O2 -static -mno-red-zone
// expect: exit=0
// The tracer's trap flag cannot be seen, and the program can single-step itself.
#include "programs/x86_64/check.h"

static volatile int steps;

static void count(int number, siginfo_t *info, void *context) {
    if (++steps == 5)
        registers_in(context)[REG_EFL] &= ~0x100;
}

int main(void) {
    for (int round = 0; round < 2; round++) {
        unsigned long flags;
        __asm__ volatile("pushf; popf; nop; pushf; pop %0" : "=r"(flags));
        CHECK(!(flags & 0x100));
    }
    handle(SIGTRAP, count);
    long done = 0;
    __asm__ volatile("pushf; orq $0x100, (%%rsp); popf; .rept 9; inc %0; .endr" : "+r"(done));
    CHECK(steps == 5 && done == 9);
    puts("stepped itself");
}
