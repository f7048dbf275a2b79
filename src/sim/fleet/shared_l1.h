// Several LRU caches that all see the same lines. A line is looked up once for all of them, and
// only a cache that lacks it does any work.
#pragma once

#include "sim/cache/cache.h"
#include "sim/plain/relay.h"

enum {
    SHARED_L1_MOST_CACHES = 31,
    SHARED_L1_MOST_WAYS = 32, // beyond, keeping a set in order could cost more than it saves
};

// A bit for each cache.
typedef uint32_t cache_mask;

struct shared_l1 *shared_l1_new(const struct cache_shape *shapes, size_t count,
                                unsigned line_shift);
void shared_l1_delete(struct shared_l1 *l1);

// Takes the misses and write-backs of a filter, from `start` to `end`. For each cache, it puts that
// cache's own at `next[cache]` and moves that on, by two items at most for each miss. A fetch goes
// to all as it is. Returns `end`, or one more if a write-back lay there that had to come first.
const struct passed *shared_l1_run(struct shared_l1 *l1, const struct passed *start,
                                   const struct passed *end, struct passed **next);

void shared_l1_remove(struct shared_l1 *l1, uint64_t line);
// Returns the caches in which the line was dirty, given whether it was in the filter.
cache_mask shared_l1_clean(struct shared_l1 *l1, uint64_t line, bool dirty_in_filter);
// Adds every line that any cache holds.
void shared_l1_lines(const struct shared_l1 *l1, struct line_list *list);
