// build: cc -O1 -g -pthread
// adders HOW THREADS ROUNDS: each thread adds to a word of its own, next to the others'.
#include "programs/check.h"
#include "programs/portable/subjects/threads.inc"

#include <pthread.h>
#include <stdatomic.h>

enum {
    PHASES = 10
};

static const char *how;
static long threads, rounds;
static pthread_barrier_t barrier;
static atomic_long finished;
static volatile long polls;

static int is(const char *name) {
    return strcmp(how, name) == 0;
}

#ifdef __x86_64__
#define REPEAT(text, word, count)                                                                  \
    __asm__ volatile("1: " text "; sub $1, %1; jne 1b" : "+m"(*(word)), "+r"(count)::"rax")

// Optimised code may have any pointer in rbp.
__attribute__((optimize("omit-frame-pointer"),
               noinline)) // NOLINT(clang-diagnostic-unknown-attributes)
static void
add_by_comparison(long *word, long count) {
    __asm__ volatile("mov %1, %%rbp; 1: mov (%%rbp), %%rax; lea 1(%%rax), %%rdx;"
                     "lock cmpxchg %%rdx, (%1); jne 1b; sub $1, %0; jne 1b"
                     : "+r"(count)
                     : "r"(word)
                     : "rax", "rdx", "rbp", "memory");
}

static void add(long *word, long count) {
    if (is("compared"))
        add_by_comparison(word, count);
    else if (is("locked"))
        REPEAT("lock addq $1, %0", word, count);
    else if (is("xadd"))
        REPEAT("mov $1, %%eax; lock xadd %%rax, %0", word, count);
    else
        REPEAT("addq $1, %0", word, count);
}
#else
#define REPEAT(text, word, count)                                                                  \
    __asm__ volatile("1: " text "; subs %1, %1, 1; b.ne 1b"                                        \
                     : "+Q"(*(word)), "+r"(count)::"x0", "x1")

static void add(long *word, long count) {
    if (is("locked"))
        REPEAT("ldxr x0, %0; add x0, x0, 1; stxr w1, x0, %0; cbnz w1, 1b", word, count);
    else if (is("xadd"))
        REPEAT("ldaxr x0, %0; add x0, x0, 1; stlxr w1, x0, %0; cbnz w1, 1b", word, count);
    else
        REPEAT("ldr x0, %0; add x0, x0, 1; str x0, %0", word, count);
}
#endif

// The first thread works alone for longer than it can run ahead of a sink, while the others spin.
static void take_lead(long *word, int phase) {
    static volatile char table[4096], begun[PHASES];
    if (word == (long *)WATCHED) {
        for (size_t i = 0; i < 200000; i++)
            table[i % sizeof table] = 1;
        begun[phase] = 1;
    }
    while (!begun[phase])
        continue;
}

static atomic_int lock;

static void lock_by_swap(void) {
    while (atomic_exchange(&lock, 1))
        continue;
}

static void lock_by_comparison(void) {
    for (int unlocked = 0; !atomic_compare_exchange_strong(&lock, &unlocked, 1);)
        unlocked = 0;
}

// NOLINTNEXTLINE(clang-diagnostic-unknown-attributes)
__attribute__((optimize("O0"))) static void lock_unoptimised(atomic_int *which) {
    while (atomic_exchange(which, 1))
        continue;
}

// Otherwise AArch64's atomics are calls.
#ifdef __aarch64__
__attribute__((target("no-outline-atomics"), noinline))
#endif
static void
lock_inline(void) {
    while (atomic_fetch_or(&lock, 1) & 1)
        continue;
}

static void *work(void *word) {
    if (is("lock_by_swap"))
        lock_by_swap();
    if (is("lock_by_comparison"))
        lock_by_comparison();
    if (is("lock_unoptimised"))
        lock_unoptimised(&lock);
    if (is("lock_inline"))
        lock_inline();
    for (int phase = 0; phase < PHASES; phase++) {
        if (is("barrier"))
            pthread_barrier_wait(&barrier);
        if (is("led"))
            take_lead(word, phase);
        if (is("mapping"))
            munmap(map_pages(1, PROT_READ), 4096);
        if (is("calls"))
            CHECK(getppid() > 0 && write(STDOUT_FILENO, "", 0) == 0);
        add(word, rounds / PHASES);
    }
    CHECK(*(long *)word == rounds);
    if (strncmp(how, "lock_", 5) == 0)
        atomic_store_explicit(&lock, 0, memory_order_release);
    finished++;
    return NULL;
}

int main(int argc, char **argv) {
    how = argv[1];
    threads = atol(argv[2]);
    rounds = atol(argv[3]);
    long *words = mmap((void *)WATCHED, WATCHED_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    CHECK(words != MAP_FAILED);
    pthread_barrier_init(&barrier, NULL, (unsigned)threads);
    pthread_t workers[threads];
    for (long i = 0; i < threads; i++)
        CHECK(pthread_create(&workers[i], NULL, work, &words[i]) == 0);
    if (is("spinning"))
        while (finished < threads)
            continue;
    if (is("polling"))
        for (; finished < threads; polls++)
            getppid();
    if (is("yielding"))
        while (finished < threads)
            sched_yield();
    for (long i = 0; i < threads; i++)
        pthread_join(workers[i], NULL);
}
