// The event `timed-loads`: a random sample of a program's loads with their times, and the times of
// loads whose level is known. Nothing in here comes from the model.
#pragma once

#include "base/vector.h"
#include "trace/timed_load.h"

#define TIMED_LOADS "timed-loads"

// What a load passes through. Each is timed by itself.
enum hierarchy {
    HIERARCHY_CACHES, // L1, L2, L3, memory
    HIERARCHY_TLBS,   // the first level, the second, a page walk
    HIERARCHIES,
};

enum {
    MOST_LEVELS = 4,
    MOST_TIMED_SAMPLES = 1 << 20, // over all runs
};

static inline unsigned hierarchy_levels(enum hierarchy hierarchy) {
    return hierarchy == HIERARCHY_CACHES ? 4 : 3;
}

// How many ticks of the clock the first try and the third took longer than the second. The last two
// hit, so `noise` is what `first` would be after a hit, on that core at that moment.
struct delay {
    int16_t first, noise;
    int16_t hit; // the second try itself, which grows as the core slows down
};

typedef VECTOR(struct delay) delay_list;

struct delay delay_of(const struct load_clock *clock, enum hierarchy hierarchy);

struct calibration {
    double ticks_per_ns;
    unsigned step; // the clock moves by about so many ticks at a time
    // Of loads that each level served. The first level needs none.
    delay_list known[HIERARCHIES][MOST_LEVELS];
};

// Whether one step is about as long as an L2 hit, or longer. AMD's clocks move every 10 ns.
static inline bool clock_is_coarse(unsigned step) {
    return step >= 8;
}

// An instruction: an offset in the file of one of the measurement's modules.
struct timed_site {
    uint32_t module;
    uint64_t offset;
    bool untimed; // its loads are of a kind that is never sampled
};

struct load_sample {
    uint64_t address;
    uint32_t site;
    bool after_pause; // the tracer had just held the thread up, and may have evicted its lines
    bool in_burst;    // see bursts.h
    struct delay delays[HIERARCHIES];
};

// All zeroes has timed nothing.
struct timed_loads {
    unsigned runs;
    unsigned discarded_runs; // made as well, but noisier
    double seconds;          // of all runs
    uint64_t period; // every load of every run had one chance in so many of being among the samples
    bool fixed_addresses; // as in a simulated run, without randomisation
    VECTOR(struct timed_site) sites;
    VECTOR(struct load_sample) samples;
    VECTOR(struct calibration) calibrations; // before the first run and after the last
    uint64_t
        usable_l3; // the bytes of the last level that one thread could keep, or 0 if not probed
};

void calibration_free(struct calibration *calibration);
void timed_loads_free(struct timed_loads *timed);
