// Finding a line, and the oldest line, in a set of any width in constant time on average.
#pragma once

#include "sim/cache/cache.h"

struct wide_index *wide_new(size_t slot_count);
void wide_delete(struct wide_index *wide);

uint32_t wide_find(const struct wide_index *wide, const uint64_t *tags, uint64_t line);
void wide_add(struct wide_index *wide, uint64_t line, uint32_t slot);
void wide_remove(struct wide_index *wide, const uint64_t *tags, uint32_t slot);

// The way with the least time, in the set whose slots start at `first`. The caller must raise that
// time, and times may only change to later than all the others.
uint32_t wide_oldest(struct wide_index *wide, struct set_state *state, size_t first, uint32_t ways,
                     const uint64_t *times);
