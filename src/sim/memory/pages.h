// What the kernel does with a process's 4K pages of private anonymous memory: when they fault, and
// while they are the shared zero page.
//
// Only slow lookups come here. That is enough because the first access to a line, and the first
// store to it, are always slow, and hints are dropped whenever pages change.
#pragma once

#include "sim/model/model.h"

// `parent` is NULL for the first process.
void pages_start(struct process *process, struct process *parent);
// Also lists the process's faults in the result.
void pages_end(struct process *process, struct sim_result *result);
// For mappings and for exec.
void pages_event(struct process *process, const struct stream_event *event);

// Returns whether the access goes to the zero page.
bool pages_touch(struct core *core, uint64_t address, enum origin origin);
bool pages_is_zero(struct process *process, uint64_t address);
