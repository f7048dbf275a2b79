// The loads are independent and in order, so prefetching and parallel misses help, as they do in a
// program's loop. Each point is timed in windows that are spread over the whole run, in CPU time,
// and the median counts. The quickest would leave spikes wherever a shared core was briefly free.
#include "counters/host/mountain.h"

#include "base/number.h"
#include "counters/host/host.h"

#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum {
    LOADS_IN_WINDOW = 1 << 18, // at least, so that reading the clock costs about 1%
    SMALL = 4 << 20,           // up to this size a window is short, so each round can have several
    SMALL_WINDOWS = 8,
    LEAST_DEFAULT = 64 << 20,
    MOST_DEFAULT = 512 << 20,
};

// Volatile keeps each load one scalar load, whatever the compiler. Four sums keep the additions
// from setting the pace.
uint64_t mountain_read(const uint64_t *words, size_t count, size_t stride, uint64_t passes) {
    const volatile uint64_t *word = words;
    uint64_t a = 0, b = 0, c = 0, d = 0;
    while (passes--) {
        size_t i = 0;
        for (; i + 3 * stride < count; i += 4 * stride) {
            a += word[i];
            b += word[i + stride];
            c += word[i + 2 * stride];
            d += word[i + 3 * stride];
        }
        for (; i < count; i += stride)
            a += word[i];
    }
    return a + b + c + d;
}

static double cpu_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

typedef VECTOR(double) window_list;

static void time_window(const uint64_t *words, struct mountain_row *row, unsigned index,
                        window_list *windows) {
    size_t count = row->size / MOUNTAIN_WORD, stride = index + 1;
    uint64_t loads = (count + stride - 1) / stride, passes = (LOADS_IN_WINDOW + loads - 1) / loads;
    mountain_read(words, count, stride, 1); // the caches now hold what they will after each pass
    double start = cpu_seconds();
    mountain_read(words, count, stride, passes);
    double seconds = cpu_seconds() - start;
    vector_push(windows, seconds);
    row->of_stride[index].loads = loads * passes;
}

static int by_value(const void *left, const void *right) {
    const double *a = left, *b = right;
    return (*a > *b) - (*a < *b);
}

static void time_all(const struct mountain_request *request, const uint64_t *words,
                     struct mountain *mountain) {
    size_t points = mountain->rows.count * MOUNTAIN_STRIDES;
    window_list *windows = memory_new(points, sizeof *windows);
    unsigned turns = request->rounds * SMALL_WINDOWS;
    for (unsigned turn = 0; turn < turns; turn++) {
        if (request->progress)
            request->progress((double)turn / turns);
        for (size_t point = 0; point < points; point++) {
            struct mountain_row *row = &mountain->rows.items[point / MOUNTAIN_STRIDES];
            if (row->size <= SMALL || point % SMALL_WINDOWS == turn % SMALL_WINDOWS)
                time_window(words, row, point % MOUNTAIN_STRIDES, &windows[point]);
        }
    }
    for (size_t point = 0; point < points; point++) {
        vector_sort(&windows[point], by_value);
        mountain->rows.items[point / MOUNTAIN_STRIDES].of_stride[point % MOUNTAIN_STRIDES].seconds =
            windows[point].count ? windows[point].items[windows[point].count / 2] : 0;
        vector_free(&windows[point]);
    }
    free(windows);
}

static uint64_t memory_size(void) {
    return (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)getpagesize();
}

uint64_t mountain_default_size(void) {
    struct host_cache_sizes caches = host_cache_sizes();
    uint64_t size = LEAST_DEFAULT, last = caches.of[LEVEL_L3] ?: caches.of[LEVEL_L2];
    while (size < 4 * last && size < MOST_DEFAULT && 2 * size <= memory_size() / 8)
        size *= 2;
    return size;
}

static const char *level_that_holds(const struct host_cache_sizes *caches, uint64_t size) {
    static const char *const names[CACHE_LEVELS] = {NULL, "L1", "L2", "L3"};
    for (enum cache_level level = LEVEL_L1D; level < CACHE_LEVELS; level++)
        if (size <= caches->of[level])
            return names[level];
    return caches->of[LEVEL_L2] ? "memory" : "";
}

bool mountain_measure(const struct mountain_request *request, struct mountain *mountain,
                      struct error *error) {
    *mountain = (struct mountain){0};
    uint64_t most = memory_size() / 2 >> 20 << 20;
    if (request->largest < 2 * MOUNTAIN_SMALLEST || request->largest > most)
        return error_set(error, "the largest size must be from %s to %s, half of the memory",
                         number_format_size(2 * MOUNTAIN_SMALLEST).text,
                         number_format_size(most).text);
    // On huge pages, the TLB and the placement of pages blur the caches' edges less.
    size_t mapped = request->largest + 2 * MACHINE_HUGE_PAGE;
    char *memory = mmap(NULL, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return error_set_errno(error, "cannot get %s of memory to read",
                               number_format_size(request->largest).text);
    madvise(memory, mapped, MADV_HUGEPAGE);
    uint64_t *words = (uint64_t *)(memory + -(uintptr_t)memory % MACHINE_HUGE_PAGE);
    for (size_t i = 0; i < request->largest / MOUNTAIN_WORD; i++)
        words[i] = i; // pages that are alike could be shared
    struct host_cache_sizes caches = host_cache_sizes();
    for (uint64_t size = MOUNTAIN_SMALLEST; size <= request->largest;
         size += size / (number_is_power_of_two(size) ? 2 : 3))
        vector_push(&mountain->rows, (struct mountain_row){
                                         .size = size, .fits_in = level_that_holds(&caches, size)});
    time_all(request, words, mountain);
    munmap(memory, mapped);
    return true;
}

void mountain_free(struct mountain *mountain) {
    vector_free(&mountain->rows);
}
