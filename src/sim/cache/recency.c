#include "sim/cache/recency.h"

#include "base/memory.h"

#include <string.h>

enum {
    HOST_LINE_ENTRIES = 8
};

void recency_init(struct recency_cache *cache, const struct cache_shape *shape) {
    uint32_t stride = (shape->ways + HOST_LINE_ENTRIES - 1) / HOST_LINE_ENTRIES * HOST_LINE_ENTRIES;
    uint64_t *room = memory_new((size_t)shape->sets * stride + HOST_LINE_ENTRIES, sizeof *room);
    uint64_t *aligned = room + -(uintptr_t)room / sizeof *room % HOST_LINE_ENTRIES;
    *cache = (struct recency_cache){aligned, shape->sets, shape->ways, stride, room};
}

void recency_free(struct recency_cache *cache) {
    free(cache->allocation);
}

uint64_t *recency_find(const struct recency_cache *cache, uint64_t line) {
    uint64_t *set = recency_set(cache, line);
    for (uint32_t way = 0; way < cache->ways; way++)
        if ((set[way] & ~(uint64_t)ENTRY_DIRTY) == recency_entry(line))
            return &set[way];
    return NULL;
}

void recency_remove(struct recency_cache *cache, uint64_t line) {
    uint64_t *entry = recency_find(cache, line), *last = recency_set(cache, line) + cache->ways - 1;
    if (!entry)
        return;
    memmove(entry, entry + 1, (size_t)(last - entry) * sizeof *entry);
    *last = 0;
}
