// Reads the records that a thread writes, and passes them to the sink.
#pragma once

#include "trace/translate/code_cache.h"

void ring_prepare(struct code_cache *cache);

// Finds out how far the thread has written. Its cursor is in a line that it writes in every block,
// so this is best done seldom.
bool ring_look(struct code_cache *cache, struct error *error);

static inline bool ring_has_records(const struct code_cache *cache) {
    return cache->position != cache->committed;
}

// Whether a thread that found the ring full should go on.
bool ring_is_half_free(const struct code_cache *cache);

// Reads what ring_look has found, as far as whole records fit in `words`.
bool ring_read(struct code_cache *cache, size_t words, struct error *error);

// The record that a stopped thread was writing, once the ring is drained.
static inline const uint64_t *ring_unfinished_record(const struct code_cache *cache) {
    return (const uint64_t *)(cache->memory.bytes + cache->position);
}

// Gives the sink an instruction of the block as a step.
void ring_tell_step(const struct code_cache *cache, const struct translated_block *block,
                    struct stream_step *step);
