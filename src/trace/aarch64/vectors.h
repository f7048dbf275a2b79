// Reads SVE's registers from a stopped thread.
#pragma once

#include "trace/aarch64/accesses.h"

#include <sys/types.h>

// On a CPU without SVE, they have no length.
void vectors_read(struct vectors *vectors, pid_t tid);
// Reads only the first-fault register again.
void vectors_read_first_fault(struct vectors *vectors, pid_t tid);
