// What the probes measured: for each, a curve of nanoseconds for one operation. docs/calibration.md
// has the methods.
#pragma once

#include "base/vector.h"

#include <stdint.h>

// A curve's x is named after the colon. The others have one point, at 0.
enum probe_kind {
    // Of these the quickest window counts, since whatever shares the core only adds time.
    PROBE_ADD,
    PROBE_MIX,
    PROBE_BRANCH, // : 0 for a pattern, 1 for random directions
    PROBE_FORWARD,
    PROBE_FLOAT,
    PROBE_DIVIDE,
    PROBE_L1,
    PROBE_NEAR,           // loads at random: bytes, which a cache holds
    PROBE_NEAR_PAGES,     // the same in one line of each 4K of that memory: lines
    PROBE_L2_READ,        // a line
    PROBE_L3_READ,        // a line
    PROBE_PAGES,          // a chain with a line in each page: pages
    PROBE_PACKED,         // the same with no gaps: lines
    PROBE_PARALLEL_PAGES, // many such chains: pages
    PROBE_FAULT,
    PROBE_FILLER, // two misses: instructions from one to the other

    // Of these the median counts: a program shares the last cache and memory with others too.
    PROBE_SIZE, // loads at random: bytes
    PROBE_MEMORY_READ,
    PROBE_CHAINS,  // a load from memory: independent chains
    PROBE_STRIDE,  // a dependent load from memory: bytes from the last
    PROBE_STREAMS, // the same, in order: streams that take turns
    PROBE_COUNT
};

// As in "memory_read".
extern const char *const probe_names[PROBE_COUNT];

enum {
    PROBE_LINE = 64
};

struct timing_point {
    uint64_t x;
    VECTOR(double) windows; // from the quickest to the slowest
};

// All zeroes is empty. Points stand in the order in which they were first timed.
struct timings {
    VECTOR(struct timing_point) of[PROBE_COUNT];
};

void timings_add(struct timings *timings, enum probe_kind probe, uint64_t x, double ns);
// The window that counts, or NAN if there is no such point.
double timings_at(const struct timings *timings, enum probe_kind probe, uint64_t x);
void timings_free(struct timings *timings);
