// What a native run is to count and sample, and what came of it.
#pragma once

#include "counters/sampling/sampler.h"

// An event to count, and what came of it.
struct native_count {
    const struct event *event;
    int failure; // the errno with which it was refused, or 0
    struct reading reading;
};

struct region_totals {
    uint64_t entries;
    double seconds;
    bool found;       // some module had a function of that name
    bool left_unseen; // by a jump or an exception, so that counting went on for too long
};

struct native_run {
    struct launch launch;
    // Nobody sees its output, so it ends at once on Ctrl-C, and leaves no process or core file.
    bool is_repeat;
    const char *region; // the function to count in, or NULL
    struct native_count *counts;
    size_t count;
    const struct sampling *sampling; // or NULL
    struct sample_sink *sink;
    bool watches_maps;

    // The outcome
    struct ending ending;
    double seconds, user_seconds;
    long long faults; // in user and kernel mode; 0 with a region
    bool sampled;     // if not, `sampling_failure` says why
    struct error sampling_failure;
    struct sampler_totals sampler_totals;
    struct region_totals region_totals;
    bool read_own_maps;
};
