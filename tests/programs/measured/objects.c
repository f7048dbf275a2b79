// build: cc -O1 -g
// Reads each page of several objects once, so that a page fault is a miss at a known address.
// The stand-in for a PMU takes each access's data source from a register. `first` and `second` have
// the same addresses, one after the other.
#include <stdint.h>
#include <sys/mman.h>

enum {
    PAGE = 4096,
    // As the kernel encodes them
    LOAD_FROM_L2 = 0x442,
    LOAD_FROM_MEMORY = 0x1042,
    STORE = 0x144,
};

#ifdef __aarch64__
#define SOURCE_REGISTER "x19"
#define TOUCH "ldrb wzr, %0"
#else
#define SOURCE_REGISTER "r15"
#define TOUCH "cmpb $0, %0"
#endif

static char table[400 * PAGE] __attribute__((aligned(PAGE)));

#define READ(block, pages, source)                                                                 \
    for (uintptr_t page = 0; page < (pages); page++) {                                             \
        register uint64_t held __asm__(SOURCE_REGISTER) = (source);                                \
        __asm__ volatile(TOUCH : : "m"((block)[page * PAGE]), "r"(held) : "cc");                   \
    }
#define MAP(pages) mmap(0, (uintptr_t)(pages)*PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)

int main(void) {
    READ(table, 400, LOAD_FROM_L2)
    char *first = MAP(1000);
    READ(first, 1000, LOAD_FROM_MEMORY)
    munmap(first, (uintptr_t)1000 * PAGE);
    char *second = MAP(1000);
    READ(second, 600, LOAD_FROM_MEMORY)
    READ(second + (uintptr_t)600 * PAGE, 100, STORE)
    return first != second;
}
