// build: cc -g -O1 -no-pie -pthread -fno-omit-frame-pointer -fno-optimize-sibling-calls
// Does a known number of things that counters can count. Usage: known MODE N
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))

enum {
    THREADS = 3
};

volatile long word;
static jmp_buf way_out;

APART void target(void) {
    word = 1;
}

// N calls of target.
APART void calls(long n) {
    while (n--)
        target();
}

APART void recurse(long depth) { // NOLINT(misc-no-recursion)
    if (depth > 1)
        recurse(depth - 1);
    target();
}

APART void jump_out(void) {
    longjmp(way_out, 1);
}

static void *thread_calls(void *n) {
    calls((long)n);
    return NULL;
}

// N calls in each of three threads, in a child, and in the main thread.
static void family(long n) {
    pthread_t threads[THREADS];
    if (fork() == 0) {
        calls(n);
        _exit(0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, thread_calls, (void *)n);
    calls(n);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    wait(NULL);
}

static volatile char *fresh_pages(long n) {
    return mmap(NULL, n * getpagesize(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
                0);
}

// Writes to N fresh pages, and asks for them to be huge.
APART void touch(long n) {
    long page = getpagesize();
    volatile char *memory = fresh_pages(n);
    madvise((void *)memory, n * page, MADV_HUGEPAGE);
    for (long i = 0; i < n; i++)
        memory[i * page] = 1;
}

// Reads N fresh pages, which the kernel may be asked to fill first.
static void peek(long n, int filled) {
    long page = getpagesize();
    volatile char *memory = fresh_pages(n);
    if (filled && read(open("/dev/zero", O_RDONLY), (void *)memory, n * page) != n * page)
        exit(2);
    for (long i = 0; i < n; i++)
        word += memory[i * page];
}

// Takes the same path whatever the numbers in the file are.
static int is_traced(void) {
    static char status[8192];
    if (read(open("/proc/self/status", O_RDONLY), status, sizeof status - 1) < 0)
        exit(2);
    const volatile char *letters = status;
    int traced = 0;
    for (int i = 0; i < 1000; i++) // "TracerPid:\t0"
        traced |= (letters[i] == 'r') & (letters[i + 1] == 'P') & (letters[i + 6] != '0');
    return traced;
}

static long mappings(void) {
    FILE *maps = fopen("/proc/self/maps", "r");
    long lines = 0;
    for (int letter; maps && (letter = getc(maps)) != EOF;)
        lines += letter == '\n';
    return lines;
}

APART void burn(void) {
    for (long i = 0; i < 1000000; i++)
        word = word * 3 + i;
}

// Uses N milliseconds of CPU time, nearly all of them in burn.
APART void spin(long milliseconds) {
    while (clock() < milliseconds * (CLOCKS_PER_SEC / 1000))
        burn();
}

// The number of earlier runs, which each leave a byte in a file.
static long earlier_runs(void) {
    const char *path = getenv("RUN_LOG");
    FILE *log = path ? fopen(path, "a") : NULL;
    if (!log)
        exit(2);
    long earlier = ftell(log);
    fputc('x', log);
    fclose(log);
    return earlier;
}

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    const char *mode = argv[1];
    long n = strtol(argv[2], NULL, 10);
    if (strcmp(mode, "calls") == 0)
        calls(n);
    if (strcmp(mode, "family") == 0)
        family(n);
    if (strcmp(mode, "touch") == 0)
        touch(n);
    if (strcmp(mode, "spin") == 0)
        spin(n);
    if (strcmp(mode, "growing") == 0)
        calls(n + earlier_runs());
    if (strcmp(mode, "first-differs") == 0)
        calls(n + (earlier_runs() == 0));
    if (strcmp(mode, "traced-differs") == 0)
        calls(n + is_traced());
    if (strcmp(mode, "late-differs") == 0) // like the simulated run only after several native ones
        calls(n + (is_traced() | (earlier_runs() > 8)));
    if (strcmp(mode, "peek") == 0 || strcmp(mode, "read") == 0)
        peek(n, mode[0] == 'r');
    if (strcmp(mode, "maps") == 0)
        calls(n + mappings());
    if (strcmp(mode, "crash") == 0) {
        calls(n);
        abort();
    }
    if (strcmp(mode, "first-fails") == 0)
        return earlier_runs() == 0;
    if (strcmp(mode, "region") == 0) { // 2N calls inside recurse, and 2,000 outside
        calls(1000);
        recurse(n);
        calls(1000);
        recurse(n);
    }
    if (strcmp(mode, "jump") == 0) {
        if (!setjmp(way_out))
            jump_out();
        calls(n);
    }
    return 0;
}
