// build: gcc -O2 -g -pthread
// Loads whose misses are known. Each kernel makes one load a round, and touches no other memory.
//
//   known_loads random KB ROUNDS     at random in a buffer: a cache of C bytes misses 1 - C / size
//   known_loads early KB ROUNDS      the same, but each address is known long before its load
//   known_loads pages COUNT ROUNDS   at random in one line each of so many pages
//   known_loads mixed PERCENT ROUNDS that share from memory, since they were flushed; the rest hit
//   known_loads stream KB ROUNDS     in order, one load for each line
//   known_loads calls KB ROUNDS      as `random`, from 512 functions that are called in turn
//   known_loads two KB ROUNDS        one instruction: 1 in 4 as `random`, the rest in `small_table`
//   known_loads family KB ROUNDS     as `random`, in a thread and in a child
#include <immintrin.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define KERNEL __attribute__((noinline, noclone))
#define LOAD(address) ((void)*(volatile char *)(address))

enum {
    LINE = 64,
    PAGE = 4096,
    FLUSHED_LINES = 1 << 17
};

static char *buffer;
static uint64_t amount, rounds;

static inline uint64_t next(uint64_t state) {
    return state * 6364136223846793005 + 1442695040888963407;
}

static inline uint64_t below(uint64_t state, uint64_t limit) {
    return (state >> 32) * limit >> 32;
}

static inline __attribute__((always_inline)) void at_random(uint64_t places, uint64_t spacing) {
    char *base = buffer;
    for (uint64_t left = rounds, state = 1; left; left--, state = next(state))
        LOAD(base + below(state, places) * spacing); // the random load
}

KERNEL void random_loads(void) {
    at_random(amount * 1024 / LINE, LINE);
}

KERNEL void page_loads(void) {
    at_random(amount, PAGE + LINE);
}

KERNEL void *thread_loads(void *unused) {
    at_random(amount * 1024 / LINE, LINE);
    return unused;
}

KERNEL void child_loads(void) {
    at_random(amount * 1024 / LINE, LINE);
}

// Triangular numbers modulo a power of two: every line in turn, with no stride to learn.
KERNEL void early_loads(void) {
    char *base = buffer;
    uint64_t mask = amount * 1024 - LINE, end = rounds * LINE;
    for (uint64_t step = 0, offset = 0; step < end; step += LINE, offset += step)
        LOAD(base + (offset & mask));
}

// Each batch flushes the lines, and then comes to each of them at most once.
KERNEL void mixed_loads(void) {
    char *hot = buffer, *cold = buffer + PAGE;
    uint64_t percent = amount, state = 1, index = 0;
    for (uint64_t left = rounds; left;) {
        for (uint64_t i = 0; i < FLUSHED_LINES; i++)
            _mm_clflush(cold + i * 2 * LINE);
        _mm_mfence();
        for (uint64_t i = 0; i < FLUSHED_LINES && left; i++, left--) {
            state = next(state);
            index = next(index) % FLUSHED_LINES; // a full cycle
            // Arithmetic chooses the address, since a wrongly predicted branch would fetch a line.
            uint64_t is_cold = -(uint64_t)(below(state, 100) < percent);
            LOAD(hot + ((PAGE + index * 2 * LINE) & is_cold));
        }
    }
}

char small_table[LINE];

KERNEL void two_loads(void) {
    char *base = buffer;
    uint64_t lines = amount * 1024 / LINE;
    for (uint64_t left = rounds, state = 1; left; left--, state = next(next(state))) {
        uint64_t is_large = -(uint64_t)(below(state, 4) == 0);
        uint64_t line = (uint64_t)(base + below(next(state), lines) * LINE);
        LOAD((line & is_large) | ((uint64_t)small_table & ~is_large));
    }
}

KERNEL void stream_loads(void) {
    char *base = buffer;
    uint64_t size = amount * 1024;
    for (uint64_t passes = rounds * LINE / size; passes; passes--)
        for (uint64_t offset = 0; offset < size; offset += LINE)
            LOAD(base + offset);
}

#define TWICE(macro, n) macro(n##0) macro(n##1)
#define TIMES_8(macro, n)                                                                          \
    TWICE(macro, n##00) TWICE(macro, n##01) TWICE(macro, n##10) TWICE(macro, n##11)
#define TIMES_32(macro, n)                                                                         \
    TIMES_8(macro, n##00) TIMES_8(macro, n##01) TIMES_8(macro, n##10) TIMES_8(macro, n##11)
#define TIMES_128(macro, n)                                                                        \
    TIMES_32(macro, n##00) TIMES_32(macro, n##01) TIMES_32(macro, n##10) TIMES_32(macro, n##11)
#define TIMES_512(macro)                                                                           \
    TIMES_128(macro, _00) TIMES_128(macro, _01) TIMES_128(macro, _10) TIMES_128(macro, _11)

// Each has an indirect jump and a return to look up. Half of the loads are those returns, which
// hit.
#define DEFINE_CALLEE(n)                                                                           \
    __attribute__((noipa)) static uint64_t callee##n(char *base, uint64_t lines, uint64_t state) { \
        __asm__ volatile("lea 1f(%%rip), %%rcx; jmp *%%rcx; 1:" ::: "rcx");                        \
        LOAD(base + below(state, lines) * LINE);                                                   \
        return next(state);                                                                        \
    }
#define CALL(n) state = callee##n(base, lines, state);
TIMES_512(DEFINE_CALLEE)

KERNEL void called_loads(void) {
    char *base = buffer;
    uint64_t lines = amount * 1024 / LINE, state = 1;
    for (uint64_t left = rounds / 512; left; left--) {
        TIMES_512(CALL)
    }
}

static void family(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, thread_loads, NULL);
    pthread_join(thread, NULL);
    if (fork() == 0) {
        child_loads();
        _exit(0);
    }
    wait(NULL);
}

// Each page is written, so that it has a frame of its own.
static void make_buffer(uint64_t size) {
    buffer = aligned_alloc(PAGE, (size / PAGE + 1) * PAGE);
    for (uint64_t offset = 0; offset < size; offset += PAGE)
        *(volatile char *)(buffer + offset) = 1;
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*kernel)(void);
    } modes[] = {{"random", random_loads}, {"early", early_loads},   {"pages", page_loads},
                 {"mixed", mixed_loads},   {"stream", stream_loads}, {"calls", called_loads},
                 {"family", family},       {"two", two_loads}};
    for (size_t i = 0; argc == 4 && i < sizeof modes / sizeof *modes; i++) {
        if (strcmp(argv[1], modes[i].name) != 0)
            continue;
        amount = strtoull(argv[2], NULL, 10);
        rounds = strtoull(argv[3], NULL, 10);
        make_buffer(modes[i].kernel == mixed_loads  ? PAGE + FLUSHED_LINES * 2 * LINE
                    : modes[i].kernel == page_loads ? amount * (PAGE + LINE)
                                                    : amount * 1024);
        modes[i].kernel();
        return 0;
    }
    return 2;
}
