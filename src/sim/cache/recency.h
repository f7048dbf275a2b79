// An LRU cache in its most compact form, for the lower levels of a plain machine: each set is its
// entries in order of use, the latest first. A lookup moves one entry to the front, and needs no
// ages and no search for a victim.
#pragma once

#include "sim/cache/cache.h"

// An entry is 0 if empty, and otherwise a line number above these bits.
enum {
    ENTRY_DIRTY = 1,
    ENTRY_VALID = 2,
    ENTRY_BITS = 2,
};

struct recency_cache {
    uint64_t *entries; // NULL if the level is absent
    uint32_t sets, ways, stride;
    void *allocation;
};

void recency_init(struct recency_cache *cache, const struct cache_shape *shape);
void recency_free(struct recency_cache *cache);

static inline uint64_t recency_entry(uint64_t line) {
    return line << ENTRY_BITS | ENTRY_VALID;
}

static inline uint64_t *recency_set(const struct recency_cache *cache, uint64_t line) {
    return cache->entries + (size_t)set_of_line(line, cache->sets) * cache->stride;
}

// NULL if the line is absent.
uint64_t *recency_find(const struct recency_cache *cache, uint64_t line);
void recency_remove(struct recency_cache *cache, uint64_t line);
