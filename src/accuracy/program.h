// How well samples of misses would describe a user's program: simulated samples always, and the
// hardware's where there is a PMU. Both are judged against the simulation's exact counts.
#pragma once

#include "accuracy/miss_stream.h"
#include "counters/events/meanings.h"

struct program_request {
    struct simulation_request simulation;
    struct miss_stream_options stream;
    uint64_t period; // 0 to have one chosen
    double jitter;   // as in struct miss_sampler
    bool measure;    // run it again for real samples, if the machine can
};

struct program_study {
    struct simulation simulation;
    struct ranking simulated;

    struct measurement measurement; // empty unless the program was run natively
    const struct sampled_event
        *sampled;                  // NULL without real samples, and then `unmeasured` says why
    const struct meaning *meaning; // of the sampled event
    struct ranking real;
    struct error unmeasured;
};

// Whether a metric counts misses, and so can be sampled.
bool metric_is_of_misses(enum metric metric);

// After a failure there is nothing to free.
bool program_study_run(const struct program_request *request, struct program_study *study,
                       struct error *error);
void program_study_free(struct program_study *study);
