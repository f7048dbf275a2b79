// What to count and what to sample, from what the user asked for.
#pragma once

#include "counters/measure.h"

// All zeroes asks for this CPU's default events.
struct measure_plan {
    struct events events;
    unsigned repeats;
    uint64_t frequency, period;
    enum call_graph_method call_graph;
    bool by_data;     // the samples will be judged by data object
    bool needs_clock; // CPU time is counted, whatever the events
};

// The plan's events that the kernel can count, or the default ones if it has no event at all. The
// caller frees the list.
struct events plan_events(const struct measure_plan *plan);
// That event is for measurer_time_loads, and the rest of this file leaves it out.
bool plan_names_timed_loads(const struct measure_plan *plan);

// For the commands that take timed loads by default.
static inline bool plan_times_loads(const struct measure_plan *plan) {
    return !plan->events.list.count || plan_names_timed_loads(plan);
}

// Counts the events `repeats` times. With -F, -c or a precise event it samples them too.
// `always_sample` adds the timer, and where there is a PMU a miss event and, for `by_data`, loads.
bool plan_measure(const struct measure_plan *plan, unsigned repeats, bool always_sample,
                  struct measurer *measurer, struct measurement *measurement, struct error *error);
