// The states of MESI and MSI, and the bus transactions that change them. A line's state in a core
// follows from its private caches: I if none holds it, M if one holds it dirty, and otherwise S or
// E. coherence.h does the invalidating, as it does without states.
#pragma once

#include "sim/front/core.h"

// Before the core looks up the physical address.
void snoop(struct core *core, struct demand *demand, uint64_t address, bool store);
// M, E, S or I.
char snoop_state(struct core *core, uint64_t address);
// Puts the line's state in each core into the log.
void snoop_log_states(struct core *core, uint64_t address);
