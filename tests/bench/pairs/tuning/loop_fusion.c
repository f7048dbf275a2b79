// Smooths a signal and takes its energy in two loops, then in one. That halves the misses, but the
// smoothing is one long dependence, and it should save little.
#include "../pair.h"

enum {
    SAMPLES = 2000000,
    PASSES = 14
};

static double smoothed(double level, double sample) {
    return level + (sample - level) / 3;
}

KERNEL uint64_t in_two_loops(const double *signal) {
    double level = 0;
    uint64_t energy = 0;
    for (int i = 0; i < SAMPLES; i++)
        level = smoothed(level, signal[i]);
    for (int i = 0; i < SAMPLES; i++)
        energy += (uint64_t)(int64_t)(signal[i] * signal[i]);
    return energy + (uint64_t)level;
}

KERNEL uint64_t in_one_loop(const double *signal) {
    double level = 0;
    uint64_t energy = 0;
    for (int i = 0; i < SAMPLES; i++) {
        level = smoothed(level, signal[i]);
        energy += (uint64_t)(int64_t)(signal[i] * signal[i]);
    }
    return energy + (uint64_t)level;
}

static uint64_t run(bool after) {
    double *signal = allocate(SAMPLES * sizeof *signal);
    for (int i = 0; i < SAMPLES; i++)
        signal[i] = i & 1023;
    uint64_t sum = 0;
    for (int pass = 0; pass < PASSES; pass++)
        sum += after ? in_one_loop(signal) : in_two_loops(signal);
    return sum;
}
