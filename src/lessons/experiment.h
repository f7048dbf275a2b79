// Runs a lesson's cases: in the model, and then on the real machine.
#pragma once

#include "lessons/lesson.h"

struct experiment {
    const char *program; // the workload, as built
    bool measure;
    void (*progress)(const char *stage, size_t done, size_t total); // or NULL
    // Left by experiment_run.
    bool failed;      // some case could not be simulated
    bool interrupted; // by a signal, so that the later cases have nothing
};

// With no `program`, the embedded one runs from a temporary folder. What goes wrong with one case
// is left in that case, and is no failure.
bool experiment_run(struct experiment *experiment, const struct lesson *lesson,
                    struct lesson_plan *plan, struct error *error);
