// Turns samples into counts by place in the code, or by call stack.
#pragma once

#include "counters/sampling/spaces.h"
#include "counters/sampling/unwind.h"

struct code_samples {
    struct sample_sink sink;
    struct spaces spaces;
    struct measurement *measurement; // for its list of modules
    struct map modules;              // from a path in `spaces`
    struct map generators;           // from a process to its struct generator
    struct map stacks;               // from a hash of the frames
    struct unwinder *unwinder;
    bool keeps_accesses;
    struct sampled_event event;
};

// It must not be moved afterwards.
void code_samples_begin(struct code_samples *samples, const struct sampling *sampling,
                        struct measurement *measurement);
// Appends the event to the measurement, or drops it if `totals` is NULL.
void code_samples_end(struct code_samples *samples, const struct sampler_totals *totals,
                      double user_seconds);
