// One job of a sweep. What goes wrong is left in its points.
#pragma once

#include "sweep/sweep.h"

// `input` is the program's standard input. Its machines share up to `threads` threads.
void job_simulate(struct sweep *sweep, size_t job, int input, unsigned threads);
void job_measure(struct sweep *sweep, size_t job, int input);
// Fails those of its points that have not failed yet, and drops their counts.
void job_fail(struct sweep *sweep, size_t job, const struct error *cause);
