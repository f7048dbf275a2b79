// build: gcc -O2
// expect: exit=0
// The program owns GS as well as FS: both bases read back as set, and a GS-relative
// access works in normal code and in a signal handler.
#define _GNU_SOURCE
#include <asm/prctl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>
#define CHECK(c)                                                                                   \
    do {                                                                                           \
        if (!(c)) {                                                                                \
            printf("FAIL line %d: %s\n", __LINE__, #c);                                            \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

static volatile long block[2] = {10, 20}, in_handler;

static long gs_load(void) {
    long v;
    __asm__ volatile("mov %%gs:8, %0" : "=r"(v) : : "memory");
    return v;
}

static void handler(int sig) {
    in_handler = gs_load();
}

int main(void) {
    unsigned long base = 1, self;
    CHECK(syscall(SYS_arch_prctl, ARCH_GET_GS, &base) == 0 && base == 0);
    __asm__("mov %%fs:0, %0" : "=r"(self));
    CHECK(syscall(SYS_arch_prctl, ARCH_GET_FS, &base) == 0 && base == self);
    CHECK(syscall(SYS_arch_prctl, ARCH_SET_GS, block) == 0);
    CHECK(syscall(SYS_arch_prctl, ARCH_GET_GS, &base) == 0 && base == (unsigned long)block);
    __asm__ volatile("addq $5, %%gs:8" ::: "memory", "cc");
    signal(SIGUSR1, handler);
    raise(SIGUSR1);
    CHECK(gs_load() == 25 && block[1] == 25 && in_handler == 25);
    puts("FS and GS belong to the program");
}
