// Measures the timing keys of the machine that cachecheck runs on, with nothing but a clock.
#pragma once

#include "counters/calibration/timings.h"
#include "counters/host/host.h"
#include "sim/machine/machine_timing.h"

#include <stdio.h>

struct host_timing {
    struct machine machine;          // with every timing key, and the effective size of L3
    uint64_t listed_l3;              // the size that the kernel gives
    struct host_assumptions assumed; // of the geometry
    struct key_list unmeasured;      // the timing keys that are generic's, and l3.size if listed
    struct timings timings;
};

// `progress` may be NULL. On a hybrid CPU it measures a performance core.
bool host_timing_measure(double seconds, void (*progress)(double share_done),
                         struct host_timing *timing, struct error *error);
void host_timing_free(struct host_timing *timing);
// As a machine file.
void host_timing_write(const struct host_timing *timing, FILE *out);

// Measures for about 2 seconds, unless nothing is lacking, and fills the timing keys that are 0.
// The geometry stays, and so do the keys for which a probe found nothing.
bool host_timing_fill(struct machine *machine, struct error *error);
