// The threads and processes of a simulation.
#pragma once

#include "sim/model/model.h"

// Makes a new thread if there is none of that number. Another core's work is settled first.
struct core *threads_switch(struct sim *sim, uint32_t thread);

static inline struct core *threads_select(struct sim *sim, uint32_t thread) {
    return sim->current && sim->current->thread == thread ? sim->current
                                                          : threads_switch(sim, thread);
}

void threads_start(struct sim *sim, uint32_t thread, uint32_t process, uint32_t parent);
void threads_end(struct sim *sim, uint32_t thread);
// The core must be settled.
void threads_set_counting(struct core *core, bool counting);
