// A sample is taken a little after the event that caused it. This traces such samples back.
#pragma once

#include <stddef.h>
#include <stdint.h>

struct skid_site {
    uint32_t function;
    uint64_t executions, events; // simulated; for the timer, the events are the cache misses
    uint64_t samples;
    size_t origin; // the outcome: the index of the site that its samples belong to
};

// The sites are in order of address. Samples on one that hardly has the event belong to the
// nearest of the `reach` sites before it, in its function, that has it much more often.
void skid_trace_back(struct skid_site *sites, size_t count, size_t reach);
