// A sweep simulates every combination of one or two keys' values. Points that give the program the
// same arguments form a *job*, and share one tracing pass. Jobs run side by side.
#pragma once

#include "counters/plan.h"
#include "driver/simulate.h"
#include "sweep/axis.h"

enum {
    SWEEP_MAX_AXES = 2,
    SWEEP_MAX_POINTS = 1024,
};

struct sweep_point {
    const struct axis_value *values[SWEEP_MAX_AXES];
    struct machine machine;
    size_t job;
    bool unvaried; // its machine is the one that the sweep began with
    bool failed, simulated;
    struct error failure;
    struct metrics totals;
    bool measured;
    struct estimate seconds, counts[METRIC_COUNT]; // NAN for a metric that has no counter
    bool timed;
    struct miss_shares shares; // of its loads, if they were timed
    double paused;             // the share of the samples that followed a pause for translation
    struct error not_timed;    // why not, if that was tried
};

struct sweep_job {
    bool played;
    struct trace_outcome outcome;
};

struct sweep {
    struct axis axes[SWEEP_MAX_AXES];
    size_t axis_count;
    struct machine machine;
    struct subject subject;
    bool why;
    bool time;                // is estimated, which takes a job for each point
    unsigned repeats;         // native runs of each job
    struct measure_plan plan; // only its events; with none, the default ones and timed loads
    void (*progress)(const char *stage, size_t done, size_t total, uint64_t instructions);

    // Set by sweep_plan, in memory that is shared with the processes that run the jobs. The first
    // key changes slowest.
    struct sweep_point *points;
    struct sweep_job *jobs;
    size_t point_count, job_count;
    int signal; // that interrupted sweep_run, or 0
};

// A sweep over powers of two cannot be made with 12 ways. If `axis` is such a sweep of a level's
// size, this lowers that level's ways to a power of two and gives the new number; otherwise 0.
uint32_t sweep_fit_ways(struct machine *machine, const struct axis *axis);
// Whether a simulation of the point gives it.
bool sweep_counts(const struct sweep *sweep, const struct sweep_point *point, enum metric metric);
// A point whose machine is impossible has failed, but it is a failure of the plan if all have.
bool sweep_plan(struct sweep *sweep, struct error *error);
// Afterwards a point is simulated or has failed, or both if only its measurement went wrong.
void sweep_run(struct sweep *sweep);
void sweep_free(struct sweep *sweep);
