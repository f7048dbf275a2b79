// What the pairs share. A pair is one program, before and after one change:
//     PAIR before|after
// It defines run(), which returns a checksum that the change must leave as it is.
#ifndef TESTS_BENCH_PAIRS_PAIR_H
#define TESTS_BENCH_PAIRS_PAIR_H

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// Keeps a function whole, and keeps the compiler from merging repeated calls of it.
#if __has_attribute(noipa)
#define KERNEL static __attribute__((noipa))
#else
#define KERNEL static __attribute__((noinline))
#endif

static uint64_t run(bool after);

// Zeroed, aligned to a page, and never freed.
static inline void *allocate(size_t bytes) {
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
        perror("mmap");
        _exit(1);
    }
    return memory;
}

// The same sequence in every run.
static inline uint32_t next_random(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 32);
}

// Where a shuffle of 2^bits items puts one of them. Each step can be undone, so no two collide.
static inline uint32_t shuffled(uint32_t index, int bits) {
    uint32_t mask = (1U << bits) - 1;
    index = index * 0x9e3779b1U & mask;
    index ^= index >> bits / 2;
    index = index * 0x85ebca6bU & mask;
    return index ^ index >> bits / 2;
}

int main(int argc, char **argv) {
    if (argc != 2 || (strcmp(argv[1], "before") != 0 && strcmp(argv[1], "after") != 0)) {
        fprintf(stderr, "usage: %s before|after\n", argv[0]);
        return 2;
    }
    printf("%" PRIu64 "\n", run(strcmp(argv[1], "after") == 0));
    return 0;
}

#endif
