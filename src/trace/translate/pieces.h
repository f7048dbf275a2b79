// Adds code to the areas of a cache.
#pragma once

#include "trace/translate/cache.h"

#include <string.h>

static inline struct assembler *start_piece(struct cache *cache, enum copy copy, uint64_t address) {
    assembler_start(&cache->translator->assembler, cache->areas[copy].used, 0, address);
    return &cache->translator->assembler;
}

static inline uint32_t finish_piece(struct cache *cache, enum copy copy, struct piece piece) {
    const struct assembler *as = &cache->translator->assembler;
    memcpy(cache->memory.bytes + as->start, as->bytes, as->at - as->start);
    piece.offset = as->start;
    vector_push(&cache->areas[copy].pieces, piece);
    cache->areas[copy].used = as->at;
    return as->start;
}

static inline enum copy copies_of(const struct cache *cache) {
    return cache->routines.counting ? COPIES : COPY_SAMPLING;
}

// The area in which something has been written at `offset`, or COPIES.
static inline enum copy copy_at(const struct cache *cache, uint64_t offset) {
    enum copy copy = offset < cache->areas[COPY_ORDINARY].end ? COPY_ORDINARY : COPY_SAMPLING;
    return offset >= CODE && offset < cache->areas[copy].used ? copy : COPIES;
}
