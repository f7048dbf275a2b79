// Reads the records that a thread writes, and passes them to the sink.
#pragma once

#include "trace/translate/cache.h"

void ring_prepare(struct cache *cache);

// Finds out how far the thread has written. Its cursor is in a line that it writes in every block,
// so this is best done seldom.
bool ring_look(struct cache *cache, struct error *error);

static inline bool ring_has_records(const struct cache *cache) {
    return cache->position != cache->committed;
}

// Whether a thread that found the ring full should go on.
bool ring_is_half_free(const struct cache *cache);

// Reads what ring_look has found, as far as whole records fit in `words`.
bool ring_read(struct cache *cache, size_t words, struct error *error);

// The record that a stopped thread was writing, once the ring is drained.
static inline const uint64_t *ring_unfinished_record(const struct cache *cache) {
    return (const uint64_t *)(cache->memory.bytes + cache->position);
}

// Gives the sink an instruction of the block as a step.
void ring_tell_step(const struct cache *cache, const struct block *block, struct stream_step *step);
