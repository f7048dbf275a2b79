// build: cc -O2 -g -static
// Prepares two aligned ranges of 2M as its argument says. Then `visit` writes to each 4K of them,
// twice over, with a TLB that holds none. The exit status is 77 if the kernel refuses a step.
#define _GNU_SOURCE
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SMALL = 4096,
    HUGE = 2 << 20,
    SIZE = 2 * HUGE,
    READ_WRITE = PROT_READ | PROT_WRITE,
};

static const char *mode;
static char variable[SIZE + HUGE];

static int chosen(const char *word) {
    return strstr(mode, word) != NULL;
}

static void need(int granted) {
    if (!granted)
        exit(77);
}

static char *aligned(char *address) {
    return address + -(uintptr_t)address % HUGE;
}

static char *map(int flags) {
    return aligned(mmap(NULL, SIZE + 2 * HUGE, READ_WRITE, MAP_ANONYMOUS | flags, -1, 0));
}

__attribute__((noinline)) void visit(volatile char *memory) {
    for (int round = 0; round < 2; round++)
        for (long i = 0; i < SIZE; i += SMALL)
            memory[i] = 1;
}

static char *move(char *from, size_t size, char *to) {
    need(mremap(from, size, SIZE, MREMAP_MAYMOVE | MREMAP_FIXED, to) == to);
    return to;
}

int main(int argc, char **argv) {
    mode = argv[argc - 1];
    char *other = map(MAP_PRIVATE | MAP_STACK);
    char *memory = chosen("bss")      ? aligned(variable)
                   : chosen("shared") ? map(MAP_SHARED)
                   : chosen("stack")  ? map(MAP_PRIVATE | MAP_STACK)
                                      : map(MAP_PRIVATE);
    if (chosen("disable"))
        prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    if (chosen("late"))
        memory[0] = 1;
    if (chosen("ask"))
        need(!madvise(memory, SIZE - (chosen("short") ? SMALL : 0), MADV_HUGEPAGE));
    if (chosen("refuse"))
        need(!madvise(memory, SIZE, MADV_NOHUGEPAGE));
    if (chosen("touch"))
        memory[0] = memory[HUGE] = 1;
    if (chosen("discard"))
        need(!madvise(memory, SMALL, MADV_DONTNEED));
    if (chosen("protect"))
        need(!mprotect(memory, SMALL, READ_WRITE | PROT_EXEC));
    if (chosen("move"))
        memory = move(memory, SIZE, map(MAP_PRIVATE) + (chosen("askew") ? SMALL : 0));
    if (chosen("grow"))
        memory = move(memory, HUGE, map(MAP_PRIVATE));
    if (chosen("fork") && fork())
        return wait(NULL) < 0;
    for (long i = 0; i < HUGE; i += SMALL)
        ((volatile char *)other)[i] = 1;
    visit(memory);
}
