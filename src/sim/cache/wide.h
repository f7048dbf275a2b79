// Finding a line, and the oldest line, in a set of any width in constant time on average.
#pragma once

#include "sim/cache/cache.h"

struct wide_index {
    uint32_t *heads, *next; // slots plus one
    uint32_t mask;
    uint32_t *order; // for each set, its ways from the oldest at the last sort
    uint32_t *spare; // for sorting
};

struct wide_index *wide_new(size_t slot_count);
void wide_delete(struct wide_index *wide);

uint32_t wide_find(const struct wide_index *wide, const uint64_t *tags, uint64_t line);
void wide_add(struct wide_index *wide, uint64_t line, uint32_t slot);
void wide_remove(struct wide_index *wide, const uint64_t *tags, uint32_t slot);

uint32_t wide_search_oldest(struct wide_index *wide, struct set_state *state, size_t first,
                            uint32_t ways, const uint64_t *times);

// The way with the least time, in the set whose slots start at `first`. The caller must raise that
// time, and times may only change to later than all the others.
static inline uint32_t wide_oldest(struct wide_index *wide, struct set_state *state, size_t first,
                                   uint32_t ways, const uint64_t *times) {
    const uint32_t *next = wide->order + first + state->cursor;
    if (__builtin_expect(state->cursor == ways || times[*next] > state->epoch || !state->epoch, 0))
        return wide_search_oldest(wide, state, first, ways, times);
    state->cursor++;
    return *next;
}
