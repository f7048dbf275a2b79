// An LRU cache for the lower levels of a plain machine. Lines stay in their ways, and two bytes for
// each way make a lookup a few vector instructions:
//
//   its mark   a hash of its line, so that one comparison finds the few ways that may hold a line
//   its rank   `ways` - 1 for the latest line, one less for each earlier one, and 0 if it is empty
//
// So the first way of rank 0 is the one to fill, and zeroed memory is an empty cache.
#pragma once

#include "sim/cache/cache.h"

// An entry is 0 if empty, and otherwise a line number above these bits.
enum {
    ENTRY_VALID = LINE_VALID,
    ENTRY_DIRTY = LINE_DIRTY,
    ENTRY_BITS = 2,
};

enum {
    RECENCY_LANES = 16,
    RECENCY_WAY_BYTES = 2 + sizeof(uint64_t),
};

struct recency_cache {
    uint8_t *sets_start; // NULL if the level is absent
    uint64_t *latest;    // for whoever wants it: of each set, the latest line inverted, or 0
    uint32_t sets, ways;
    uint32_t stride; // the ways, padded to a multiple of RECENCY_LANES
};

struct recency_set {
    uint8_t *marks, *ranks;
    uint64_t *entries;
};

void recency_init(struct recency_cache *cache, const struct cache_shape *shape);
void recency_free(struct recency_cache *cache);

static inline uint64_t recency_entry(uint64_t line) {
    return line << ENTRY_BITS | ENTRY_VALID;
}

// It follows the line's remainder by a prime, so the lines that a stride puts in a set all differ.
static inline uint8_t recency_mark(uint64_t line) {
    return (uint8_t)(line * (UINT64_MAX / 251) >> 56);
}

// With gaps, since the sets that a large stride reaches would conflict in the host's cache too.
static inline size_t recency_place(size_t index) {
    return index + index / 32;
}

static inline struct recency_set recency_set_at(const struct recency_cache *cache, size_t index) {
    uint8_t *marks = cache->sets_start + recency_place(index) * cache->stride * RECENCY_WAY_BYTES;
    uint8_t *ranks = marks + cache->stride;
    return (struct recency_set){marks, ranks, (uint64_t *)(ranks + cache->stride)};
}

// NULL if the line is absent, or the level.
uint64_t *recency_find(const struct recency_cache *cache, uint64_t line);
void recency_remove(struct recency_cache *cache, uint64_t line);
// Adds the lines that it holds.
void recency_lines(const struct recency_cache *cache, struct line_list *list);
