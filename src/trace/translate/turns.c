#include "trace/translate/turns.h"

#include "trace/translate/ring.h"

// A word is a block's number or an address, so a turn is roughly 50 to 100 accesses.
enum {
    TURN_WORDS = 64,
    ROUND_WORDS = CHUNK / 8
};

static bool line_up(struct translator *translator, struct code_cache *const *caches, size_t count,
                    struct error *error) {
    translator->turns.count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!caches[i]->thread || caches[i]->stage != STAGE_READY)
            continue;
        if (!ring_look(caches[i], error))
            return false;
        if (ring_has_records(caches[i]))
            vector_push(&translator->turns, caches[i]);
    }
    return true;
}

// Everyone in line gets one turn, and those that have more stay in line.
static bool take_turns(struct translator *translator, struct error *error) {
    size_t words = translator->turns.count == 1 ? ROUND_WORDS : TURN_WORDS, kept = 0;
    vector_each (cache, &translator->turns) {
        if (!ring_read(*cache, words, error))
            return false;
        if (ring_has_records(*cache))
            translator->turns.items[kept++] = *cache;
    }
    translator->turns.count = kept;
    return true;
}

bool turns_take_round(struct translator *translator, bool *worked, struct error *error) {
    if (!line_up(translator, translator->running.items, translator->running.count, error))
        return false;
    *worked |= translator->turns.count > 0;
    uint64_t enough = translator->tracer->work + ROUND_WORDS - STREAM_MAX_RECORD_WORDS;
    while (translator->turns.count && translator->tracer->work < enough) {
        if (!take_turns(translator, error))
            return false;
    }
    return true;
}

// Until `wanted` has no more records, or with NULL, until none has.
static bool drain(struct address_space *space, const struct code_cache *wanted,
                  struct error *error) {
    if (!space->caches.count)
        return true;
    struct translator *translator = space->caches.items[0]->translator;
    if (!line_up(translator, space->caches.items, space->caches.count, error))
        return false;
    while (translator->turns.count && (!wanted || ring_has_records(wanted))) {
        if (!take_turns(translator, error))
            return false;
    }
    return true;
}

bool turns_catch_up(struct code_cache *cache, struct error *error) {
    return drain(cache->thread->space, cache, error);
}

bool translator_drain(struct address_space *space, struct error *error) {
    return drain(space, NULL, error);
}
