// What an access can wait for.
#pragma once

#include "sim/counts/metric.h"

enum wait {
    WAIT_L2, // a line from there
    WAIT_L3,
    WAIT_MEMORY,
    WAIT_STLB, // a translation from there
    WAIT_WALK,
    WAITS,
    NO_WAIT = WAITS,
};

// How many loads and stores among these counts had to wait for that.
uint64_t wait_count(const uint64_t *metrics, const struct machine *machine, enum wait wait);

static inline enum metric wait_metric(enum wait wait) {
    return wait < WAIT_STLB ? METRIC_TIME_L2 + wait : METRIC_TIME_TLB;
}

// Two metrics of time are sums. The *own part* of METRIC_TIME is what no other metric holds, and
// METRIC_TIME_MEMORY has none.
uint64_t time_own_part(const uint64_t *metrics, enum metric metric);
// Turns own parts into the metrics.
void time_add_up(uint64_t *metrics);
