// What the workloads share: reading numbers, and getting memory whose layout is known.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The function under study keeps its name and its loops, so that its misses are counted apart.
#define KERNEL static __attribute__((noinline))

static inline _Noreturn void usage(const char *text) {
    fprintf(stderr, "usage: %s\n", text);
    exit(2);
}

// Argument `index` as a whole number from `least` to `most`, or `absent` if there is none.
static inline size_t number(int argc, char **argv, int index, size_t least, size_t most,
                            size_t absent) {
    if (index >= argc)
        return absent;
    char *end;
    size_t value = strtoul(argv[index], &end, 10);
    if (end == argv[index] || *end || value < least || value > most) {
        fprintf(stderr, "%s: '%s' is not a whole number from %zu to %zu\n", argv[0], argv[index],
                least, most);
        exit(2);
    }
    return value;
}

// How often to run the kernel. A run with 0 rounds shows what the set-up alone costs.
static inline size_t rounds_from(int argc, char **argv, int index) {
    return number(argc, argv, index, 0, (size_t)1 << 40, 1);
}

static inline void *or_exit(void *memory) {
    if (!memory) {
        fputs("out of memory\n", stderr);
        exit(1);
    }
    return memory;
}

// Starts on a page boundary, and so on a line boundary. It is a macro so that each array is known
// by the line that asked for it. Write to it before reading: Linux backs all unwritten pages with
// one page of zeroes, which never leaves the cache.
#define allocate(bytes) or_exit(aligned_alloc(4096, ((bytes) + 4095) / 4096 * 4096))

// Makes the compiler forget what memory holds, so that it cannot merge one round with the next.
static inline void next_round(void) {
    __asm__ volatile("" ::: "memory");
}
