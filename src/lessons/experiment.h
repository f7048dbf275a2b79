// Runs a lesson's cases: in the model, and then on the real machine.
#pragma once

#include "counters/plan.h"
#include "lessons/lesson.h"

struct experiment {
    const char *program; // the workload, as built
    bool measure;
    struct measure_plan plan; // only its events; with none, the default ones and timed loads
    void (*progress)(const char *stage, size_t done, size_t total); // or NULL
    // Left by experiment_run.
    const struct machine *machine; // the plan's
    bool failed;                   // some case could not be simulated
    bool interrupted;              // by a signal, so that the later cases have nothing
};

// Whether it is asked to.
bool experiment_times_loads(const struct experiment *experiment);

// With no `program`, the embedded one runs from a temporary folder. What goes wrong with one case
// is left in that case, and is no failure.
bool experiment_run(struct experiment *experiment, const struct lesson *lesson,
                    struct lesson_plan *plan, struct error *error);
