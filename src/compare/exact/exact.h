// The checks that need no PMU: breakpoints' counts, and page faults by address.
#pragma once

#include "compare/exact/breakpoints.h"
#include "compare/exact/faults.h"
#include "counters/measure.h"

// Set the first three, and leave the rest zero.
struct exact_checks {
    const struct simulation *simulation;
    struct measurer *measurer;
    const struct measurement *measurement;
    struct targets targets;
    struct fault_log faults; // of the first run that had one
    bool has_faults;
    bool program_varies; // two native or two simulated runs have differed
};

bool exact_measure(struct exact_checks *checks, unsigned repeats, struct error *error);
// Measures again what did not match, to see whether it varies.
bool exact_measure_again(struct exact_checks *checks, struct error *error);
// Notes whether another simulation of the same program differs from the first.
void exact_note_simulation(struct exact_checks *checks, const struct sim_result *other);
// Adds the rows, and says whether any diverges. None does if there is a `doubt`.
bool exact_judge(const struct exact_checks *checks, const char *doubt,
                 struct comparison *comparison);
void exact_free(struct exact_checks *checks);
