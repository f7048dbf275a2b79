// A word for every line that a cache was ever asked for. Neighbouring lines have neighbouring
// words, so a program's locality spares the host's caches too.
#pragma once

#include "base/map.h"
#include "base/vector.h"

enum {
    HISTORY_CHUNK_LINES = 64,
    // With a gap, or a large stride would conflict in the host's cache.
    HISTORY_CHUNK_WORDS = HISTORY_CHUNK_LINES + 16,
    HISTORY_SLAB_WORDS = 64 * HISTORY_CHUNK_WORDS,
    HISTORY_RECENT_CHUNKS = 8192,
};

// All zeroes is an empty one.
struct history {
    struct map chunks;
    VECTOR(uint32_t *) slabs; // the chunks lie in these, and never move
    struct recent_words {
        uint64_t key; // plus one
        uint32_t *words;
    } recent[HISTORY_RECENT_CHUNKS];
};

void history_free(struct history *history);
uint32_t *history_chunk(struct history *history, uint64_t key);

// The word starts as 0.
static inline uint32_t *history_word(struct history *history, uint64_t line) {
    uint64_t key = line / HISTORY_CHUNK_LINES;
    struct recent_words *recent = &history->recent[key % HISTORY_RECENT_CHUNKS];
    if (recent->key != key + 1)
        *recent = (struct recent_words){key + 1, history_chunk(history, key)};
    return recent->words + line % HISTORY_CHUNK_LINES;
}
