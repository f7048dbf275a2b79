#include "sim/why/classifier.h"

#include "sim/run/path.h"

enum {
    HISTORY_LINES = 256
};

struct history {
    uint64_t key;
    uint64_t demanded[HISTORY_LINES / 64], invalidated[HISTORY_LINES / 64];
};

struct classifier *classifier_new(const struct sim *sim, enum cache_level level) {
    if (!machine_has_cache(&sim->machine, level))
        return NULL;
    const struct machine_cache *real = &sim->machine.caches[level];
    struct classifier *classifier = memory_new(1, sizeof *classifier);
    struct cache_shape shape = {.sets = 1, .ways = (uint32_t)(real->size / real->line)};
    cache_init(&classifier->shadow, &shape, &sim->path->search, NULL);
    return classifier;
}

void classifier_delete(struct classifier *classifier) {
    if (!classifier)
        return;
    map_each (entry, &classifier->histories)
        free((void *)(uintptr_t)entry->value);
    map_free(&classifier->histories);
    cache_free(&classifier->shadow);
    free(classifier);
}

static struct history *history_of(struct classifier *classifier, uint64_t line) {
    uint64_t key = line / HISTORY_LINES;
    struct history *history = classifier->recent_history;
    if (!history || history->key != key)
        history = map_get_pointer(&classifier->histories, key);
    if (!history) {
        history = memory_new(1, sizeof *history);
        history->key = key;
        map_set_pointer(&classifier->histories, key, history);
    }
    return classifier->recent_history = history;
}

struct verdict classifier_demand(struct classifier *classifier, uint64_t line, bool allocates,
                                 uint64_t now) {
    struct history *history = history_of(classifier, line);
    uint64_t word = line % HISTORY_LINES / 64, bit = (uint64_t)1 << line % 64;
    bool cold = !(history->demanded[word] & bit);
    uint32_t slot = cold ? NO_SLOT : cache_find(&classifier->shadow, line);
    struct verdict verdict = {.class = cold                               ? MISS_COLD
                                       : history->invalidated[word] & bit ? MISS_COHERENCE
                                       : slot != NO_SLOT                  ? MISS_CONFLICT
                                                                          : MISS_CAPACITY};
    history->demanded[word] |= bit;
    history->invalidated[word] &= ~bit;
    if (slot != NO_SLOT)
        cache_touch(&classifier->shadow, slot, now);
    else if (allocates)
        slot = cache_fill(&classifier->shadow, line, now, &verdict.dropped);
    classifier->latest_slot = slot;
    return verdict;
}

void classifier_invalidated(struct classifier *classifier, uint64_t line) {
    history_of(classifier, line)->invalidated[line % HISTORY_LINES / 64] |= (uint64_t)1
                                                                            << line % 64;
}

void classifier_flush(struct classifier *classifier, uint64_t line) {
    uint32_t slot = cache_find(&classifier->shadow, line);
    if (slot != NO_SLOT)
        cache_remove(&classifier->shadow, slot);
}
