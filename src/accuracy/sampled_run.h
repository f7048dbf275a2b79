// Runs of workloads/sampling.c under the kernel's timer. Each gives the truth, from the workload's
// own clock, beside the samples.
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

enum {
    MOST_PARTS = 4
};

// A function that the workload timed.
struct part {
    char name[32];
    double seconds;
    double samples;        // by symbol
    double inline_samples; // by the innermost function, whether it was inlined or not
};

struct sampled_run {
    struct part parts[MOST_PARTS];
    size_t part_count;
    struct part sum;
    double all_samples; // those outside the parts too
    double steps, elapsed;
    uint64_t lost, throttled;
};

struct sampled_run_request {
    const char *mode;
    double seconds;
    uint64_t rate;    // 0 runs it without a sampler
    bool with_kernel; // samples kernel mode too
};

// The unpacked workload. Ctrl-C is caught while it is open: see counters/kernel/interrupt.h.
struct sampling_workload {
    char *program;
    void (*progress)(const char *stage); // before each run, if not NULL
};

// Fails if this process may not sample.
bool sampling_workload_open(struct sampling_workload *workload, struct error *error);
void sampling_workload_close(struct sampling_workload *workload);

// It also fails after Ctrl-C. `stage` is for the progress.
bool sampled_run_execute(const struct sampling_workload *workload, const char *stage,
                         struct sampled_run_request request, struct sampled_run *sampled,
                         struct error *error);
// Adds one run to another, which may be all zeroes.
void sampled_run_add(struct sampled_run *sum, const struct sampled_run *more);
