// What the workloads share: reading numbers, and getting memory whose layout is known.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST = 1 << 30, // of any size or count
};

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

// Whether argument 1 is this word.
static inline int chosen(int argc, char **argv, const char *word) {
    return argc > 1 && strcmp(argv[1], word) == 0;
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

// Has the kernel fill memory with zeroes. It then has pages of its own, and yet the program has
// not touched it, so a simulation starts with none of it in any cache or TLB.
static inline void *cold(void *memory, size_t bytes) {
    FILE *zeroes = fopen("/dev/zero", "r");
    if (!zeroes || setvbuf(zeroes, NULL, _IONBF, 0) || fread(memory, 1, bytes, zeroes) != bytes) {
        perror("/dev/zero");
        exit(1);
    }
    fclose(zeroes);
    return memory;
}

#define allocate_cold(bytes) cold(allocate(bytes), bytes)

// Steps of this size, modulo `count`, visit every place once in an order that few prefetchers
// follow.
static inline size_t scattering_step(size_t count) {
    for (size_t step = count * 618 / 1000;; step++) {
        size_t a = count, b = step;
        for (size_t rest; b; a = b, b = rest)
            rest = a % b;
        if (a == 1)
            return step;
    }
}

// Makes the compiler forget what memory holds, so that it cannot merge one round with the next.
static inline void next_round(void) {
    __asm__ volatile("" ::: "memory");
}
