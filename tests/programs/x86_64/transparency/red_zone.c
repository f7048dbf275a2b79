// build: gcc -O2
// expect: exit=0
// The 128 bytes below RSP survive branches, memory accesses, a system call and a
// signal; and code that uses RSP as a plain register runs with no stack at all.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#define CHECK(c)                                                                                   \
    do {                                                                                           \
        if (!(c)) {                                                                                \
            printf("FAIL line %d: %s\n", __LINE__, #c);                                            \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

long leaf(long pid, long sig), stackless(long *cell);
__asm__(".text\nleaf:\n"
        " mov $-16, %rcx\n"
        "1: mov %rcx, (%rsp,%rcx,8)\n inc %rcx\n jnz 1b\n"
        " lea 2f(%rip), %rax\n jmp *%rax\n ud2\n"
        "2: mov $62, %eax\n syscall\n" // kill(pid, sig)
        " mov $-16, %rcx\n xor %eax, %eax\n"
        "3: cmp %rcx, (%rsp,%rcx,8)\n jne 4f\n inc %eax\n4: inc %rcx\n jnz 3b\n ret\n"
        "stackless:\n"
        " mov %rsp, %r8\n mov $1000, %esp\n lea 5f(%rip), %rdx\n"
        "5: add %rsp, (%rdi)\n dec %rsp\n jz 6f\n jmp *%rdx\n"
        "6: mov $39, %eax\n syscall\n" // getpid()
        " mov %r8, %rsp\n mov (%rdi), %rax\n ret\n");

static volatile int handled;

static void handler(int sig) {
    volatile char scribble[256];
    for (int i = 0; i < 256; i++)
        scribble[i] = 0x55;
    handled += scribble[0] == 0x55;
}

int main(void) {
    signal(SIGUSR1, handler);
    for (int i = 0; i < 20; i++)
        CHECK(leaf(getpid(), SIGUSR1) == 16);
    CHECK(handled == 20);
    puts("red zone intact");
    long cell = 0;
    CHECK(stackless(&cell) == 500500);
    puts("ran without a stack");
}
