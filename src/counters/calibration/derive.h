// From the probes' times to a machine's keys.
#pragma once

#include "counters/calibration/timings.h"
#include "sim/machine/machine.h"

// The host with each timing key that the times show. The others stay 0.
struct machine derive_timing(const struct machine *host, const struct timings *timings);
// Whether the TLBs of that machine held memory that asked for huge pages as small ones.
bool derive_small_entries(const struct machine *timed, const struct timings *timings);
// How much of the L3 of that machine held the probe's data, as a size that it can have; or 0.
uint64_t derive_l3_size(const struct machine *timed, const struct timings *timings);
