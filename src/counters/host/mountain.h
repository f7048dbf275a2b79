// The memory mountain: how fast this computer reads an array, by the array's size and the stride.
#pragma once

#include "base/error.h"
#include "base/vector.h"

#include <stdint.h>

enum {
    MOUNTAIN_WORD = 8,     // the bytes of each load
    MOUNTAIN_STRIDES = 16, // of 1, 2, ... words
    MOUNTAIN_SMALLEST = 8 << 10,
};

// The median of the timings of one size and stride.
struct mountain_timing {
    uint64_t loads;
    double seconds;
};

struct mountain_row {
    uint64_t size;
    const char *fits_in; // "L1" to "L3", or "memory"; "" if the kernel reports no caches
    struct mountain_timing of_stride[MOUNTAIN_STRIDES];
};

struct mountain {
    VECTOR(struct mountain_row) rows; // by size: 8K, 12K, 16K, 24K, ...
};

struct mountain_request {
    uint64_t largest;                    // size
    unsigned rounds;                     // each times every point
    void (*progress)(double share_done); // or NULL
};

// A largest size that is well past the last cache, as far as time and memory allow.
uint64_t mountain_default_size(void);
// Fails if the largest size is under twice the smallest, or over half of the memory.
bool mountain_measure(const struct mountain_request *request, struct mountain *mountain,
                      struct error *error);
void mountain_free(struct mountain *mountain);

// The loop that is timed: it adds up every `stride`th of `count` words, `passes` times.
uint64_t mountain_read(const uint64_t *words, size_t count, size_t stride, uint64_t passes);

// In bytes.
static inline unsigned mountain_stride(unsigned index) {
    return (index + 1) * MOUNTAIN_WORD;
}

// In GB/s, of 10^9 bytes. Only the words that were asked for count, not the rest of their lines.
static inline double mountain_throughput(struct mountain_timing timing) {
    return (double)timing.loads * MOUNTAIN_WORD / timing.seconds / 1e9;
}
