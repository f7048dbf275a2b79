// Flushing, cleaning and invalidating lines in the members of a fleet.
#include "sim/fleet/members.h"

static size_t member_count(const struct core *core) {
    return core->sim->fleet->members.count;
}

void fleet_remove(struct core *core, enum cache_level level, uint64_t line) {
    if (level == LEVEL_L1D)
        shared_l1_remove(core->fleet->l1, line);
    for (size_t i = 0; level >= LEVEL_L2 && i < member_count(core); i++)
        recency_remove(member_cache(core, i, level), line);
}

static void write_back(struct core *core, size_t member, enum cache_level level, uint64_t line) {
    struct counters *counters = &core->sim->fleet->members.items[member].counters;
    counters->count[counter_of(level, LEVEL_WRITEBACKS)] += core->tally_mask != 0;
    while (++level < CACHE_LEVELS) {
        uint64_t *entry = recency_find(member_cache(core, member, level), line);
        if (entry) {
            *entry |= ENTRY_DIRTY;
            return;
        }
    }
}

static bool clean_lower(struct recency_cache *cache, uint64_t line) {
    uint64_t *entry = recency_find(cache, line);
    if (!entry || !(*entry & ENTRY_DIRTY))
        return false;
    *entry = recency_entry(line);
    return true;
}

void fleet_clean(struct core *core, enum cache_level level, uint64_t line, bool dirty_in_front) {
    cache_mask dirty_l1s =
        level == LEVEL_L1D ? shared_l1_clean(core->fleet->l1, line, dirty_in_front) : 0;
    for (size_t i = 0; i < member_count(core); i++) {
        bool dirty = level >= LEVEL_L2 ? clean_lower(member_cache(core, i, level), line)
                                       : dirty_l1s >> core->sim->fleet->members.items[i].l1 & 1;
        if (dirty)
            write_back(core, i, level, line);
    }
}

void fleet_lines(const struct core *core, enum cache_level level, struct line_list *list) {
    if (level == LEVEL_L1D)
        shared_l1_lines(core->fleet->l1, list);
    for (size_t i = 0; level >= LEVEL_L2 && i < member_count(core); i++)
        recency_lines(member_cache(core, i, level), list);
}
