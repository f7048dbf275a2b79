// Checks the lessons and the timed loads against a PMU's counters.
#pragma once

#include "compare/verdict/comparison.h"
#include "lessons/lesson.h"

#include <stdio.h>

// Its workload is tests/programs/x86_64/subjects/known_loads, and its predictions hold on any CPU.
extern const struct lesson known_answers;

// Each is unavailable if a side is missing.
struct case_verdicts {
    enum verdict model;  // the counter against the prediction
    enum verdict timing; // the timed loads against the counter
};

struct case_verdicts pmu_judge(const struct lesson_case *each);

// Runs the lessons, ended by NULL, and the known answers unless `known_loads` is NULL. Prints every
// case, and saves them at `path`. False if nothing was counted, if a case could not be simulated,
// or if timed loads and a counter diverge on a known answer. In a lesson they may well differ,
// since most counters count a prefetched line.
bool pmu_check(const struct lesson *const *chosen, const char *known_loads, const char *path,
               FILE *out);
