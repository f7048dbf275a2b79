// The vendors' own event names, from libpfm4.
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>

// Sets the type and configuration for "EVENT.MASK", "EVENT:MASK" or "pmu::EVENT:MASK".
bool vendor_encode(const char *name, struct perf_event_attr *attr);

// Visits each event and mask of this machine's cores, named in lower case as perf does.
void vendor_each(void (*visit)(void *context, const char *name, const char *description),
                 void *context);
