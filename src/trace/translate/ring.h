// Reads the records that a thread writes, and passes them to the sink.
#pragma once

#include "trace/translate/cache_state.h"

#include <string.h>

// How much is read before the supervisor attends to anything else.
enum {
    SLICE_WORDS = CHUNK / 8
};

void ring_prepare(struct code_cache *cache);

// Finds out how far the thread has written. Its cursor is in a line that it writes in every block,
// so this is best done seldom.
bool ring_look(struct code_cache *cache, struct error *error);

static inline bool ring_has_records(const struct code_cache *cache) {
    return cache->position != cache->committed;
}

// Whether a thread that found the ring full should go on.
bool ring_is_half_free(const struct code_cache *cache);

// For such a thread, while it waits. Otherwise a loop could fill the ring at the same place each
// time, and if it held a spin lock there, another thread on its core would never get that.
void ring_vary_free_chunks(struct code_cache *cache);

// Reads what ring_look has found, as far as whole records fit in `words`, and up to the next
// timestamp. There must be room for the first record, and that must not be a timestamp.
bool ring_read(struct code_cache *cache, size_t words, struct error *error);

// Tells the sink of the first exits that have been taken since the last call. They are most likely
// those of the newest blocks, whose plans will be gone by the time their records are read.
void ring_define_ahead(struct code_cache *cache);

// Looks ahead at the records that ring_look has found, without reading them.
struct ring_iterator {
    const struct code_cache *cache;
    const struct record_type *type;
    const volatile uint64_t *record;
    uint64_t end; // the position after the record
};

static inline struct ring_iterator ring_begin(const struct code_cache *cache) {
    return (struct ring_iterator){cache, .end = cache->position};
}

// The start of the chunk after the one that holds `position`.
uint64_t ring_next_chunk(const struct code_cache *cache, uint64_t position);

// False after the last record, and at damage, which ring_read then reports.
static inline bool ring_next(struct ring_iterator *at) {
    const struct code_cache *cache = at->cache;
    const struct numbers *numbers = &cache->translator->numbers;
    for (; at->end < cache->committed; at->end = ring_next_chunk(cache, at->end)) {
        at->record = (const uint64_t *)(cache->memory.bytes + (uint32_t)at->end);
        uint64_t number = *at->record;
        if (number == CHUNK_END)
            continue;
        if (number >= numbers->types.count)
            return false;
        at->type = &numbers->types.items[number];
        at->end += at->type->words * sizeof number;
        return at->type->kind != RECORD_NONE && at->end <= cache->committed &&
               (uint32_t)at->end < RING + cache->chunks * CHUNK + CHUNK_SLACK;
    }
    return false;
}

static inline struct timestamp ring_timestamp(const struct ring_iterator *at) {
    struct timestamp stamp;
    memcpy(&stamp, (const uint64_t *)at->record + 1, sizeof stamp);
    return stamp;
}

// How many scalar stores the record has, and the address of one.
static inline size_t ring_store_count(const struct ring_iterator *at) {
    size_t end = (size_t)at->type->first_store + at->type->store_count;
    return record_is_for_sink(at->type) && end <= at->cache->code_owner->numbers.stores.count
               ? at->type->store_count
               : 0;
}

static inline uint64_t ring_store_address(const struct ring_iterator *at, size_t index) {
    const struct scalar_store *store =
        &at->cache->code_owner->numbers.stores.items[at->type->first_store + index];
    return store->offset + (store->slot ? at->record[store->slot] : 0);
}

// Goes past the ring's first record, which the sink is not told of.
void ring_skip(struct code_cache *cache, const struct ring_iterator *at);
// Whether a word of any record that ring_look has found lies in the range.
bool ring_mentions(const struct code_cache *cache, uint64_t start, uint64_t end);

// The record that a stopped thread was writing, once the ring is drained.
static inline const uint64_t *ring_unfinished_record(const struct code_cache *cache) {
    return (const uint64_t *)(cache->memory.bytes + (uint32_t)cache->position);
}

// Gives the sink an instruction of the block as a step.
void ring_tell_step(const struct code_cache *cache, const struct translated_block *block,
                    struct stream_step *step);
