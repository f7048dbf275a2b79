#include "sim/model/level.h"

#include "sim/fleet/fleet.h"
#include "sim/why/why.h"

static struct recency_cache *recency_of(struct core *core, enum cache_level level) {
    return level == LEVEL_L2 ? &core->plain_l2 : &core->process->plain_l3;
}

// Returns whether the line is there.
static bool exchange_dirty(struct core *core, enum cache_level level, uint64_t line, bool *dirty) {
    bool wanted = *dirty;
    struct cache *cache = core->caches[level];
    if (!cache) {
        uint64_t *entry = recency_find(recency_of(core, level), line);
        *dirty = entry && *entry & ENTRY_DIRTY;
        if (entry)
            *entry = recency_entry(line) | (wanted ? ENTRY_DIRTY : 0);
        return entry;
    }
    uint32_t slot = cache_find(cache, line);
    *dirty = slot != NO_SLOT && cache->slots.flags[slot] & LINE_DIRTY;
    if (slot == NO_SLOT)
        return false;
    cache->slots.flags[slot] &= (uint8_t) ~(LINE_DIRTY | LINE_OWNED);
    cache->slots.flags[slot] |= wanted ? LINE_DIRTY : 0;
    return true;
}

bool level_clean(struct core *core, enum cache_level level, uint64_t line) {
    bool dirty = false;
    exchange_dirty(core, level, line, &dirty);
    if (core->squads)
        fleet_clean(core, level, line, dirty);
    return dirty && !core->squads;
}

bool level_make_dirty(struct core *core, enum cache_level level, uint64_t line) {
    bool dirty = true;
    return exchange_dirty(core, level, line, &dirty);
}

bool level_remove(struct core *core, enum cache_level level, uint64_t line, enum removal reason) {
    struct cache *cache = core->caches[level];
    if (core->squads)
        fleet_remove(core, level, line);
    if (!cache) {
        if (core->why)
            why_removing(core, level, line,
                         recency_find(recency_of(core, level), line) ? 0 : NO_SLOT, reason);
        recency_remove(recency_of(core, level), line);
        return false; // only inclusion asks, and a plain machine has none
    }
    uint32_t slot = cache_find(cache, line);
    if (core->why)
        why_removing(core, level, line, slot, reason);
    if (slot == NO_SLOT)
        return false;
    bool dirty = cache->slots.flags[slot] & LINE_DIRTY;
    if (core->sim->layout.plain) {
        cache->slots.tags[slot] = NO_LINE;
        cache->slots.ages[slot] = cache->slots.flags[slot] = 0;
    } else {
        cache_remove(cache, slot);
    }
    return dirty;
}

struct line_list level_lines(struct core *core, enum cache_level level) {
    struct line_list list = {0};
    const struct cache *cache = core->caches[level];
    for (size_t slot = 0; cache && slot < (size_t)cache->sets * cache->stride; slot++)
        if (cache->slots.flags[slot])
            vector_push(&list.lines, cache->slots.tags[slot]);
    if (!cache)
        recency_lines(recency_of(core, level), &list);
    if (core->squads)
        fleet_lines(core, level, &list);
    return list;
}
