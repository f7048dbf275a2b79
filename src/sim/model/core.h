// Building the caches and TLBs of threads and processes. All start cold.
#pragma once

#include "sim/model/model.h"

// All zeroes if the level is absent.
struct cache_shape cache_shape_of(const struct machine *machine, enum cache_level level);
// A hint needs a TLB. Where a machine has none, one that the result ignores keeps the run fast.
struct machine machine_with_tlbs(struct machine machine);
struct layout layout_of(const struct machine *machine, const struct sim_options *options);

// These only concern the hardware, not what the options add.
struct core *core_new(struct sim *sim, struct process *process);
void core_delete(struct core *core);
void process_build(struct process *process, const struct sim *sim);
void process_dismantle(struct process *process);

// Makes each line's next access, and its next store, take the slow way once.
void core_drop_hints(struct core *core);
