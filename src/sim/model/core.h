// Building the caches and TLBs of threads and processes. All start cold.
#pragma once

#include "sim/model/model.h"

struct layout layout_of(const struct machine *machine, const struct sim_options *options);

// These only concern the hardware, not what the options add.
struct core *core_new(struct sim *sim, struct process *process);
void core_delete(struct core *core);
void process_build(struct process *process, const struct sim *sim);
void process_dismantle(struct process *process);

// Makes each line's next access, and its next store, take the slow way once.
void core_drop_hints(struct core *core);
// A part of that, which must follow each quiet_forget.
void core_forget_quiet_pages(struct core *core);
