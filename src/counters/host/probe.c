// A chain of pointers in random order makes each load wait for the last and defeats prefetchers.
// Its time for a link rises when it no longer fits. Disturbances only ever add time, so each chain
// is timed in many short windows, spread over the whole probe, and the quickest counts.
#include "counters/host/probe.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/number.h"
#include "counters/kernel/perf.h"

#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    LINE = 64,
    SIZE_STEP = 4096,
    SAME_SET = 16384, // a multiple of any first-level cache's way size
    PAGE_STEP = 4,
    POINTS = 48,
    ROUNDS = 60,
    WINDOWS = 4,
    LINKS_IN_WINDOW = 4096,
};

// Point n of a series has n times `links` links, `stride` bytes apart.
struct series {
    size_t links, stride;
    double times[POINTS];
};

void **probe_link_at_random(char *memory, size_t count, size_t stride, uint64_t *seed) {
    for (size_t i = 0; i < count; i++)
        *(void **)(memory + i * stride) = memory + i * stride;
    for (size_t i = count - 1; i > 0; i--) { // Sattolo's shuffle leaves a single cycle
        void **a = (void **)(memory + i * stride);
        void **b = (void **)(memory + number_random(seed) % i * stride), *held = *a;
        *a = *b;
        *b = held;
    }
    return (void **)memory;
}

static double quickest_window(void **link) {
    double quickest = INFINITY;
    for (int window = 0; window < WINDOWS; window++) {
        double start = clock_seconds();
        for (int i = 0; i < LINKS_IN_WINDOW; i++)
            link = *(void *volatile *)link;
        quickest = fmin(quickest, clock_seconds() - start);
    }
    return quickest;
}

size_t probe_plateau(const double *times, size_t count) {
    double floor = INFINITY;
    for (size_t i = 0; i < count; i++)
        floor = fmin(floor, times[i]);
    size_t length = count;
    while (length && times[length - 1] > 1.4 * floor)
        length--;
    return length < count ? length : 0;
}

static void time_round(struct series *series, char *memory, uint64_t *seed) {
    for (size_t point = 0; point < POINTS; point++) {
        double time = quickest_window(
            probe_link_at_random(memory, (point + 1) * series->links, series->stride, seed));
        if (series->times[point] == 0 || time < series->times[point])
            series->times[point] = time;
    }
}

struct probe_result probe_machine(void) {
    perf_keep_to_performance_cores();
    // The TLB's chain moves on by a line in each page, so that it fits the cache.
    struct series sizes = {.links = SIZE_STEP / LINE, .stride = LINE};
    struct series ways = {.links = 1, .stride = SAME_SET};
    struct series pages = {.links = PAGE_STEP, .stride = (size_t)getpagesize() + LINE};
    size_t size = POINTS * (pages.links * pages.stride + SAME_SET);
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        memory_exhausted();
    madvise(memory, size, MADV_NOHUGEPAGE);
    uint64_t seed = 1;
    for (int round = 0; round < ROUNDS; round++) {
        time_round(&sizes, memory, &seed);
        time_round(&ways, memory, &seed);
        time_round(&pages, memory, &seed);
    }
    munmap(memory, size);
    return (struct probe_result){probe_plateau(sizes.times, POINTS) * SIZE_STEP,
                                 probe_plateau(ways.times, POINTS),
                                 probe_plateau(pages.times, POINTS) * PAGE_STEP};
}
