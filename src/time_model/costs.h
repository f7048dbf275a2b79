// A machine's timing, as the model uses it. Every time in this folder is in *ticks*, of which a
// cycle has LATENCY_UNIT. They are integers, so that no sum depends on its order.
#pragma once

#include "time_model/operation.h"
#include "time_model/waits.h"

enum {
    CYCLE = LATENCY_UNIT,
    // A machine that has more is modelled with these.
    MOST_IN_WINDOW = 4096,
    MOST_PARALLEL_MISSES = 128,
    MOST_SETS = 512,
    MOST_STREAMS = 64,
    MOST_AHEAD = 128, // lines
};

struct costs {
    uint64_t slot;                         // between two instructions, at best
    uint64_t arithmetic_slot, access_slot; // between two of those, for want of units
    uint64_t execute[OPERATION_KINDS];
    uint64_t hit, forward, mispredict;
    uint64_t latency[WAITS + 1];  // beyond a hit
    uint64_t interval[WAITS + 1]; // between two lines or translations from there, at best
    uint64_t set_interval;        // between two misses in one set of L1
    uint32_t sets;
    uint32_t window, loads, stores, unstarted; // in flight, at most
    uint32_t parallel_misses;
    uint32_t streams, lines_ahead, largest_stride;
    unsigned line_shift;
};

struct costs costs_of(const struct machine *machine);

static inline uint64_t later(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}
