// The threads and processes of a simulation.
#pragma once

#include "sim/front/core.h"

struct thread_record {
    struct core *core; // while it lives
    uint32_t process;
    struct counters counters; // on the first machine
};

struct threads {
    struct front_end *front;
    struct sim_result *result;
    VECTOR(struct thread_record) all;
    struct watches *watches;         // for the first process, or NULL
    struct counters front_counters;  // of the threads that have ended
    VECTOR(struct counters) of_back; // likewise, for each machine
};

// Makes a new thread if there is none of that number. Its core becomes the current one.
struct core *threads_switch(struct threads *threads, uint32_t thread);

static inline struct core *threads_select(struct threads *threads, uint32_t thread) {
    struct core *current = threads->front->current;
    return current && current->thread == thread ? current : threads_switch(threads, thread);
}

void threads_start(struct threads *threads, uint32_t thread, uint32_t process_number,
                   uint32_t parent);
void threads_end(struct threads *threads, uint32_t thread);
// Whether the core is inside the region.
void threads_set_counting(struct core *core, bool counting);
