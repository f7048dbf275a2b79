// One event being counted for one task.
#pragma once

#include "counters/events/event.h"
#include "counters/kernel/core_pmus.h"

enum counter_start {
    COUNT_FROM_EXEC,  // with the task's future threads and children
    COUNT_FROM_NOW,   // with them too
    COUNT_ON_REQUEST, // this task alone, while counter_enable says so
};

// A hybrid CPU needs a descriptor for each kind of core.
struct counter {
    int descriptors[MOST_CORE_KINDS];
    size_t count;
};

// Gives 0 or the errno. A counter that failed to open can still be used, and counts nothing.
int counter_open(struct counter *counter, const struct event *event, pid_t task,
                 enum counter_start start);
void counter_enable(const struct counter *counter, bool enabled);
// Adds what it has counted to `sum`, and closes it.
void counter_finish(struct counter *counter, struct reading *sum);

// Whether the hardware can count all of these at once, without multiplexing. It finds out by
// trying, since watchdogs and hypervisors take counters and some events fit only some counters.
bool counters_fit(const struct event *const *events, size_t count);

// The event as the performance cores of a hybrid CPU know it; elsewhere, unchanged.
struct perf_event_attr counter_attr_for_cores(const struct event *event);
