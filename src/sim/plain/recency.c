#include "sim/plain/recency.h"

#include "base/memory.h"

void recency_init(struct recency_cache *cache, const struct cache_shape *shape) {
    uint32_t stride = (shape->ways + RECENCY_LANES - 1) / RECENCY_LANES * RECENCY_LANES;
    *cache = (struct recency_cache){
        memory_new(recency_place(shape->sets) * stride, RECENCY_WAY_BYTES),
        memory_new(shape->sets, sizeof *cache->latest), shape->sets, shape->ways, stride};
}

void recency_free(struct recency_cache *cache) {
    free(cache->sets_start);
    free(cache->latest);
}

uint64_t *recency_find(const struct recency_cache *cache, uint64_t line) {
    if (!cache->sets_start)
        return NULL;
    struct recency_set set = recency_set_at(cache, set_of_line(line, cache->sets));
    for (uint32_t way = 0; way < cache->ways; way++)
        if ((set.entries[way] & ~(uint64_t)ENTRY_DIRTY) == recency_entry(line))
            return &set.entries[way];
    return NULL;
}

void recency_remove(struct recency_cache *cache, uint64_t line) {
    uint64_t *entry = recency_find(cache, line);
    if (!entry)
        return;
    struct recency_set set = recency_set_at(cache, set_of_line(line, cache->sets));
    uint8_t *rank = &set.ranks[entry - set.entries];
    for (uint32_t way = 0; way < cache->ways; way++)
        if (set.entries[way] && set.ranks[way] < *rank)
            set.ranks[way]++;
    *entry = *rank = 0;
    cache->latest[set_of_line(line, cache->sets)] = 0;
}

void recency_lines(const struct recency_cache *cache, struct line_list *list) {
    for (size_t set = 0; set < cache->sets; set++) {
        const uint64_t *entries = recency_set_at(cache, set).entries;
        for (uint32_t way = 0; way < cache->ways; way++)
            if (entries[way])
                vector_push(&list->lines, entries[way] >> ENTRY_BITS);
    }
}
