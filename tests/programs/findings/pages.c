// build: cc -O2 -g
// Reads one line in each of 400 pages, in a mapping for which "ask" requests huge pages. After
// "far", they lie in four ranges of 2M by turns. The exit status is 77 if the kernel has none.
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

enum {
    STRIDE = 4096 + 64,
    HUGE = 2 << 20,
    SIZE = 5 * HUGE
};

int main(int argc, char **argv) {
    char *memory = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (strcmp(argv[argc - 1], "ask") == 0 && madvise(memory, SIZE, MADV_HUGEPAGE) != 0)
        return 77;
    long apart = argc > 2 ? HUGE : 0;
    memory += -(uintptr_t)memory % HUGE;
    for (int round = 0; round < 200; round++)
        for (long i = 0; i < 400; i++)
            (void)((volatile char *)memory)[i * STRIDE + i % 4 * apart];
}
