// Tells the instructions of a workload's kernel from those of its set-up and its libraries.
#pragma once

#include "counters/timing/miss_shares.h"
#include "lessons/lesson.h"
#include "sim/sim.h"

// Gives the case its simulated count, its loads and any estimate of time. `program` is the path
// that the tracer saw.
bool kernel_count(const struct sim_result *result, const char *program, struct lesson_case *each,
                  struct error *error);

struct kernel_timing {
    struct miss_shares shares;
    bool noisy; // many of the samples met other work on the core
};

// Of the timed loads that the function `kernel` made.
bool kernel_miss_shares(const struct measurement *measurement, const char *program,
                        const char *kernel, struct kernel_timing *timing, struct error *error);
