// A store takes its first-level line out of every other thread's private caches.
//
// A line has a store key only while no other thread can hold it, so only the first of many stores
// has to look.
#pragma once

#include "sim/front/core.h"

// After a core was added to its process, or taken out of it.
void coherence_joined(struct core *core);
void coherence_left(struct core *core);

// Before a lookup of this physical address, while the process has a directory.
void coherence_access(struct core *core, uint64_t address, bool store);
