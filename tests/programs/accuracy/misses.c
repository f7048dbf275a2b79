// Functions whose first-level misses are known: each load is the first touch of its line.
// build: gcc -O1 -g
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

typedef volatile char *place;

#define APART __attribute__((noinline))
// The offsets keep the compiler from merging functions.
#define TOUCH(name, stride, offset)                                                                \
    APART place name(place at, long count) {                                                       \
        for (; count--; at += (stride))                                                            \
            (void)at[offset];                                                                      \
        return at;                                                                                 \
    }

TOUCH(first, 4096, 1)
TOUCH(second, 4096, 2)
TOUCH(third, 4096, 3)
TOUCH(even, 64, 4)
TOUCH(odd, 64, 5)

// 6,000, 3,000 and 1,000 misses, each of which is a page fault too.
APART void pages(place at) {
    third(second(first(at, 6000), 3000), 1000);
    __asm__ volatile("");
}

// 200,000 misses in each of two functions, alternately, with 100 instructions of its own after
// each.
APART void alternate(place at) {
    for (int i = 0; i < 200000; i++) {
        at = even(at, 1);
        __asm__ volatile(".rept 100\nnop\n.endr");
        at = odd(at, 1);
        __asm__ volatile(".rept 100\nnop\n.endr");
    }
}

int main(int argc, char **argv) {
    char *memory = mmap(NULL, 1 << 26, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, 1 << 26, MADV_NOHUGEPAGE);
    (strcmp(argv[1], "pages") == 0 ? pages : alternate)(memory);
    return argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
}
