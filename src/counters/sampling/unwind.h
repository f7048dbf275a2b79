// Finds a sample's callers from its copy of the registers and the stack, with the programs' own
// unwinding tables.
#pragma once

#include "counters/sampling/sampler.h"

struct spaces;
struct unwinder;

// Gives the number of return addresses found, innermost first. `*unwinder` starts as NULL.
size_t unwind_sample(struct unwinder **unwinder, const struct spaces *spaces,
                     const struct sample *sample, uint64_t *callers, size_t room);
void unwinder_delete(struct unwinder *unwinder);
