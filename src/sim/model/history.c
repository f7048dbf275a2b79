#include "sim/model/history.h"

void history_free(struct history *history) {
    vector_each (slab, &history->slabs)
        free(*slab);
    vector_free(&history->slabs);
    map_free(&history->chunks);
}

uint32_t *history_chunk(struct history *history, uint64_t key) {
    uint32_t *words = map_get_pointer(&history->chunks, key);
    if (words)
        return words;
    size_t used = history->chunks.count * HISTORY_CHUNK_WORDS;
    uint32_t **slab = vector_reach(&history->slabs, used / HISTORY_SLAB_WORDS);
    if (!*slab)
        *slab = memory_new(HISTORY_SLAB_WORDS, sizeof **slab);
    words = *slab + used % HISTORY_SLAB_WORDS;
    map_set_pointer(&history->chunks, key, words);
    return words;
}
