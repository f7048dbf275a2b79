// Samples four functions of known shares at several rates, many times over.
#pragma once

#include "accuracy/sampled_run.h"
#include "accuracy/share.h"

enum {
    MOST_RATES = 8
};

// All zeroes asks for the default rates, and fits the runs into about 20 seconds.
struct rates_request {
    uint64_t rates[MOST_RATES];
    size_t rate_count;
    unsigned runs;  // at each rate
    double seconds; // of CPU time, for each run
};

struct rate_study {
    uint64_t requested;
    VECTOR(struct sampled_run) runs;
    VECTOR(double) slowdowns; // CPU time for a step, over that of the nearest unsampled run

    // From rate_study_summarise
    struct sampled_run total;
    struct known_share shares[MOST_PARTS]; // of the total
    double achieved;                       // samples for each second of CPU time
    unsigned intervals, covering;          // one for each function in each run that has samples
    struct estimate overhead;              // 0.1 is 10%; one run gives NAN for low and high
    VECTOR(struct error_point) curve;      // from 1, 2, 4 and more runs taken together
};

struct rates {
    struct rate_study studies[MOST_RATES];
    size_t count;
    unsigned runs, wanted_runs; // a busy machine, or Ctrl-C, leaves fewer than were wanted
    double cpu_share;           // of the elapsed time, in the unsampled runs
};

// After a failure, `rates` has the runs that were finished. It must not be moved.
bool rates_measure(const struct sampling_workload *workload, const struct rates_request *request,
                   struct rates *rates, struct error *error);
void rates_free(struct rates *rates);

// There must be a run.
void rate_study_summarise(struct rate_study *study);
