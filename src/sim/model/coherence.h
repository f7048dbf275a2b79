// A store takes its first-level line out of every other thread's private caches.
//
// A line is LINE_OWNED only while no other thread can hold it, so only the first of many stores has
// to look. Call the last two only while the process has a directory.
#pragma once

#include "sim/model/model.h"

// After a core was added to its process, or taken out of it.
void coherence_joined(struct core *core);
void coherence_left(struct process *process);

// The core may now hold the line at this physical address.
void coherence_fill(struct core *core, uint64_t address);
void coherence_store(struct core *core, uint64_t address);
