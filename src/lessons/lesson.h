// A lesson is a workload, a list of cases to run it in, and a count for each that was derived on
// paper. Predictions assume LRU, allocation on writes and no prefetching, unless a case says
// otherwise, and take their sizes from the machine.
#pragma once

#include "base/embed.h"
#include "base/vector.h"
#include "counters/measurement/measurement.h"
#include "plots/chart.h"
#include "sim/counts/metric.h"

#include <math.h>

struct lesson_case {
    const char *series;
    double x;
    const char *x_name; // on an axis of names
    const char *kernel; // the function whose count is predicted
    enum metric metric; // l1d.misses if left 0
    uint64_t steps;     // in one round; counts and times are shown for each step
    uint64_t rounds;    // to simulate; 1 if left 0
    double predicted;   // over all of those rounds
    // Changes to the machine, as for --set. The real machine cannot follow them, so such a case is
    // not measured, unless the workload brings the change about by itself.
    const char *changes;
    bool workload_makes_changes;
    bool in_lockstep;   // its threads are simulated in strict turns
    char arguments[64]; // separated by spaces; the number of rounds follows them

    // What running it found. The estimates are for one step.
    bool has_simulated;
    uint64_t simulated;
    uint64_t loads; // of the kernel over all simulated rounds, which no model changes
    struct estimate counted, timed, nanoseconds;
    bool noisy;    // while it was timed
    char *counter; // the event behind `counted`, or NULL
    char *problem; // why something is missing, or NULL
};

static inline bool lesson_case_is_measurable(const struct lesson_case *each) {
    return !each->changes || each->workload_makes_changes;
}

// Over all simulated rounds.
static inline uint64_t lesson_case_steps(const struct lesson_case *each) {
    return each->steps * each->rounds;
}

// The simulated count for each step, or NAN.
static inline double lesson_case_rate(const struct lesson_case *each) {
    return each->has_simulated ? (double)each->simulated / (double)lesson_case_steps(each) : NAN;
}

struct lesson_plan {
    struct machine machine;
    // Its first-level data cache.
    uint64_t size, line, ways, sets;
    VECTOR(struct lesson_case) cases;
    VECTOR(struct chart_mark) marks;
};

struct workload {
    const char *name, *source;
    const char *program, *program_end;
};

struct lesson {
    const char *name, *summary;
    struct workload workload;
    const char *series_title, *x_title; // of the table's columns; one series needs none
    const char *axis_title;
    enum chart_axis axis;
    const char *counted, *step; // as in "L1 misses" for each "read"
    const char *formula, *explanation;
    // One of these: why timed loads may differ from the model, or why they cannot show this count.
    const char *on_hardware, *untimed;
    void (*plan)(struct lesson_plan *plan);
};

// In a lesson's file: EMBED_WORKLOAD(stride), and later .workload = WORKLOAD(stride).
#define EMBED_WORKLOAD(name)                                                                       \
    EMBED(name##_source, "workloads/" #name ".c");                                                 \
    EMBED(name##_program, WORKLOAD_DIR "/" #name)
#define WORKLOAD(name)                                                                             \
    { #name, name##_source, name##_program, name##_program_end }

// In the order of teaching, ended by NULL.
extern const struct lesson *const lessons[];

const struct lesson *lesson_find(const char *name);
// Fails on a machine that the workloads cannot be sized for. Free the plan either way.
bool lesson_plan(const struct lesson *lesson, const struct machine *machine,
                 struct lesson_plan *plan, struct error *error);
void lesson_plan_free(struct lesson_plan *plan);

// For the lessons' own use.

void lesson_add(struct lesson_plan *plan, struct lesson_case added, const char *arguments, ...)
    __attribute__((format(printf, 3, 4)));
// Of `count` lines that lie `stride` lines apart and are visited in the same order again and again,
// how many miss each time. Under LRU, a set with more of them than it has ways misses on all.
uint64_t lines_that_thrash(uint64_t sets, uint64_t ways, uint64_t stride, uint64_t count);
// The misses of one walk by columns over 8-byte elements that are not yet in the first-level cache.
// `width` and `pitch` are a row's used and whole length in lines.
uint64_t column_walk_misses(const struct lesson_plan *plan, uint64_t rows, uint64_t width,
                            uint64_t pitch);
