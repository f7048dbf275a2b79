// Confines a native run's counters and samples to one function, callees included.
#pragma once

#include "counters/native/native_run.h"

struct region;

// Takes hold of a child that has not been released yet. Counts and totals go into `run`.
// `sampler` may be NULL.
struct region *region_attach(struct native_run *run, pid_t child, struct sampler *sampler,
                             struct error *error);
// Takes each status that waitpid gives, and lets the task go on.
void region_handle(struct region *region, pid_t id, int status);
// Why the run cannot go on, or NULL.
const char *region_failure(const struct region *region);
// Lets go of any survivors, and frees the region.
void region_detach(struct region *region);
