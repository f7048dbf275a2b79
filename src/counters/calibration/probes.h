// Times the probes on this computer.
#pragma once

#include "counters/calibration/timings.h"
#include "sim/machine/machine.h"

// The footprints at which the probes isolate a level. They follow from the geometry.
struct footprints {
    uint64_t in_l1, in_l2, in_l3; // bytes
    uint64_t in_stlb, past_stlb;  // pages
};

struct footprints probes_footprints(const struct machine *host);

struct probes_request {
    double seconds;                      // rounds repeat for so long, and there is at least one
    bool sizes;                          // whether to time PROBE_SIZE, which is most of a round
    void (*progress)(double share_done); // or NULL
};

// Fails only for lack of memory.
bool probes_run(const struct machine *host, struct probes_request request, struct timings *timings,
                struct error *error);
