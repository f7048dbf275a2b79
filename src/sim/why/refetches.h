// Tells a walk down columns from a walk over wide records. Both leave most of each line unused, but
// only the first comes back for the rest. So two of the lines that an instruction has missed are
// sampled, for longer and longer, to see which bytes it wants when it misses them again.
#pragma once

#include "sim/counts/causes.h"

// All zeroes is the start.
struct refetches {
    uint64_t until_sample; // misses
    struct sampled_line {
        uint64_t address; // of the latest miss
        uint32_t thread;
        enum refetch seen;
    } samples[2];
    uint64_t period;
    uint32_t lines[REFETCH_KINDS]; // the samples so far, by the highest kind that each has seen
};

void refetches_sample(struct refetches *refetches, uint64_t address, unsigned line_shift,
                      uint32_t thread);

static inline void refetches_note_miss(struct refetches *refetches, uint64_t address,
                                       unsigned line_shift, uint32_t thread) {
    if (!refetches->until_sample-- || !((address ^ refetches->samples[0].address) >> line_shift) ||
        !((address ^ refetches->samples[1].address) >> line_shift))
        refetches_sample(refetches, address, line_shift, thread);
}

enum refetch refetches_verdict(const struct refetches *refetches);
