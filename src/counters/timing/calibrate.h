// Times loads whose level is known by construction. The sizes that it needs are the host's.
#pragma once

#include "base/error.h"
#include "counters/measurement/timed_loads.h"

// Fails, with the reason, where loads cannot be timed.
bool timing_check_possible(struct error *error);

// The rest need that check to have passed. This takes a few hundredths of a second.
struct calibration calibrate(void);

// The delays of loads at random in so many bytes, once the caches have settled.
delay_list time_random_loads(size_t bytes, size_t count);
