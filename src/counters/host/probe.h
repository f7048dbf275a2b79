// Measures the first-level cache and TLB with nothing but a clock.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Each is 0 if the times showed no clear step.
struct probe_result {
    uint64_t l1_size, l1_ways, tlb_entries;
};

// Takes about a second. On a hybrid CPU it measures a performance core, and stays there.
struct probe_result probe_machine(void);

// Joins `count` pointers, `stride` bytes apart, into one cycle in random order. Gives the first.
void **probe_link_at_random(char *memory, size_t count, size_t stride, uint64_t *seed);

// How many of the times, which are for growing footprints, come before the lasting rise. 0 if they
// never rise.
size_t probe_plateau(const double *times, size_t count);
