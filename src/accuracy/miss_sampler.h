// Samples a stream of misses as a counter that overflows would. The stream is too long to keep and
// its length is not known ahead, so it is sampled at many periods at once, each with many phases,
// and a period is given up when it has too many samples.
#pragma once

#include "base/vector.h"

#include <stdint.h>

enum {
    PHASES = 100,
    MOST_SAMPLES = 1 << 16, // for one period
};

// A miss is known by a small number that stands for its place in the code.
struct miss_counter {
    uint64_t next; // the index in the stream of the miss that it samples next
    VECTOR(uint32_t) places;
};

struct period_setting {
    uint64_t period;
    struct miss_counter phases[PHASES];
};

struct miss_sampler {
    double jitter; // each interval is drawn evenly from period × (1 ± jitter)
    uint64_t random, total;
    VECTOR(uint32_t) waiting;
    VECTOR(struct period_setting) settings; // the longest period first; each is a prime, or 1
    uint64_t period; // of the one counter that is kept however long the stream is
    struct miss_counter chosen;
    VECTOR(uint64_t) samples; // its outcome, by place
};

// With a `period` of 0, one is chosen at the end that gives some thousands of samples.
void miss_sampler_begin(struct miss_sampler *sampler, uint64_t period, double jitter,
                        uint64_t seed);
void miss_sampler_add(struct miss_sampler *sampler, uint32_t place);
// Leaves only the settings that have at least one sample to expect.
void miss_sampler_end(struct miss_sampler *sampler);
void miss_sampler_free(struct miss_sampler *sampler);
