// A lesson is a workload, a list of cases to run it in, and a count for each that was derived on
// paper. Predictions assume LRU, allocation on writes and no prefetching, unless a case says
// otherwise, and take their sizes from the machine. Every case starts with empty caches, and its
// compulsory misses count.
#pragma once

#include "base/embed.h"
#include "base/text.h"
#include "base/vector.h"
#include "counters/measurement/measurement.h"
#include "plots/chart.h"
#include "sim/counts/metric.h"

#include <math.h>

struct lesson_case {
    const char *series;
    double x;
    const char *x_name;  // on an axis of names
    const char *kernel;  // the function whose count is predicted
    enum metric metric;  // l1d.misses if left 0
    uint64_t steps;      // in one round; counts and times are shown for each step
    uint64_t rounds;     // to simulate; 1 if left 0
    double first, later; // the prediction for the first round, and for each one after it
    const char *inexact; // why the simulation may differ from that, or NULL
    // Changes to the machine, as for --set. The real machine cannot follow them, so such a case is
    // not measured, unless the workload brings the change about by itself.
    const char *changes;
    bool workload_makes_changes;
    bool in_lockstep; // its threads are simulated in strict turns

    // Left by lesson_add.
    char arguments[64]; // separated by spaces; the number of rounds follows them
    double predicted;   // over all rounds
    bool measurable;
    bool data_only; // the stack and the code are left out of the simulation

    // What running it found. The estimates are for one step.
    bool has_simulated;
    uint64_t simulated;
    uint64_t loads; // of the kernel over all simulated rounds, which no model changes
    struct estimate counted, timed, nanoseconds;
    double estimated; // ns, by the time model; or NAN
    bool noisy;       // while it was timed
    char *counter;    // the event behind `counted`, or NULL
    char *problem;    // why something is missing, or NULL
};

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
    uint64_t size, line, ways, sets, lines;
    uint64_t elements; // of 8 bytes, in a line
    // The level in question is far smaller than a real one. Its cases are small enough to work by
    // hand, and too small to measure.
    bool toy;
    bool model_only; // as the lesson says
    bool
        has_timing; // set by the caller, once the machine suits the time model: times are estimated
    // These may be NULL.
    const char *givens;  // the values that the formula needs, besides the machine's
    const char *lacking; // what the machine lacks for some or all cases, and how to add it
    const char *working; // the arithmetic of the case `worked`
    size_t worked;
    VECTOR(struct lesson_case) cases;
    VECTOR(struct chart_mark) marks;
    VECTOR(char *) texts; // from lesson_text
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
    const char *counted, *step, *steps; // as in "L1 misses" for each "read" of the "reads"
    const char *formula, *explanation;
    // One of these: why timed loads may differ from the model, why they cannot show this count, or
    // why nothing at all is measured.
    const char *on_hardware, *untimed, *unmeasured;
    bool estimates_time; // where it can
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

// Whether the simulated count is the predicted one, but for what the stack and the code can add.
bool lesson_case_agrees(const struct lesson_case *each);

// For the lessons' own use.

// A count in a text, as in 1,234.
#define FIGURE(count) text_count((uint64_t)(count)).text

// The plan owns the result.
const char *lesson_text(struct lesson_plan *plan, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
// Makes the case just added the one whose arithmetic is shown. `working` derives its `first`, and
// its `later` if it has more rounds.
void lesson_work_out(struct lesson_plan *plan, const char *working);
// Enough to tell the first round from the rest.
uint64_t lesson_rounds(const struct lesson_plan *plan);
void lesson_add(struct lesson_plan *plan, struct lesson_case added, const char *arguments, ...)
    __attribute__((format(printf, 3, 4)));
// Of `count` lines that lie `stride` lines apart and are visited in the same order again and again,
// how many miss each time. Under LRU, a set with more of them than it has ways misses on all.
uint64_t lines_that_thrash(uint64_t sets, uint64_t ways, uint64_t stride, uint64_t count);
// The misses of one walk by columns over 8-byte elements that are not yet in the first-level cache.
// `width` and `pitch` are a row's used and whole length in lines.
uint64_t column_walk_misses(const struct lesson_plan *plan, uint64_t rows, uint64_t width,
                            uint64_t pitch);
