// Puts a signal through a series of filters, whole and then in strips that fit L1. The filters are
// recursive, so the misses were hidden, and removing them should save next to nothing.
#include "../pair.h"

enum {
    SAMPLES = 1 << 20,
    STRIP = 1024,
    FILTERS = 48
};

KERNEL double filter(double *samples, int count, double level) {
    for (int i = 0; i < count; i++)
        samples[i] = level = level * 0.25 + samples[i] * 0.75;
    return level;
}

static uint64_t run(bool after) {
    double *samples = allocate(SAMPLES * sizeof *samples), levels[FILTERS] = {0}, sum = 0;
    for (int i = 0; i < SAMPLES; i++)
        samples[i] = 1 + i % 500;
    int strip = after ? STRIP : SAMPLES;
    for (int first = 0; first < SAMPLES; first += strip)
        for (int i = 0; i < FILTERS; i++)
            levels[i] = filter(samples + first, strip, levels[i]);
    for (int i = 0; i < SAMPLES; i++)
        sum += samples[i];
    return (uint64_t)sum;
}
