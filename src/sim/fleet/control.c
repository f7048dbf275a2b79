// Flushing, cleaning and invalidating lines in the members of a fleet.
#include "sim/fleet/squad.h"

static enum private_level private_level_of(enum cache_level level) {
    return level == LEVEL_L2 ? PRIVATE_L2 : PRIVATE_L1D;
}

static bool is_private(enum cache_level level) {
    return level == LEVEL_L1D || level == LEVEL_L2;
}

static void remove_private(struct squad_core *own, enum private_level level, uint64_t line) {
    uint32_t number = records_find(&own->records, line);
    if (!number)
        return;
    struct record *record = record_at(own->records.words.items, number);
    for (member_mask left = record->levels[level].held; left;) {
        const struct ring_cache *cache = &own->caches[level][first_member(left)];
        ring_remove(cache, line, number);
        left &= ~cache->members;
    }
    if (level == PRIVATE_L1D && record->levels[level].held && record->ages[0] & AGE_PINNED)
        ring_remove(&own->pinned, line, number);
    record->levels[level] = (struct holding){0};
    if (!record_is_held(record))
        records_remove(&own->records, number);
}

void fleet_remove(struct core *core, enum cache_level level, uint64_t line) {
    for (size_t squad = 0; squad < fleet_squad_count(core->sim); squad++) {
        struct post post = post_of(core, squad);
        if (is_private(level))
            remove_private(post.own, private_level_of(level), line);
        for (size_t i = 0; level == LEVEL_L3 && i < post.squad->count; i++)
            recency_remove(&post.l3[i], line);
    }
}

static void count_write_backs(struct post post, enum cache_level level, member_mask members) {
    for (; members && post.counting; members &= members - 1) {
        struct member *member = &post.squad->members[first_member(members)];
        member->counters.count[counter_of(level, LEVEL_WRITEBACKS)]++;
    }
}

static void clean_private(struct post post, enum cache_level level, uint64_t line,
                          bool dirty_in_filter) {
    struct records *records = &post.own->records;
    struct record *record = record_at(records->words.items, records_find(records, line));
    struct holding *holding = &record->levels[private_level_of(level)];
    member_mask dirty = dirty_in_filter ? holding->held : holding->dirty;
    holding->dirty = 0;
    count_write_backs(post, level, dirty);
    if (level == LEVEL_L1D)
        dirty = write_back_to_l2(record, dirty);
    for (; dirty; dirty &= dirty - 1) {
        uint64_t *entry = recency_find(&post.l3[first_member(dirty)], line);
        if (entry)
            *entry |= ENTRY_DIRTY;
    }
}

static void clean_l3(struct post post, uint64_t line) {
    for (size_t i = 0; i < post.squad->count; i++) {
        uint64_t *entry = recency_find(&post.l3[i], line);
        if (entry && *entry & ENTRY_DIRTY) {
            *entry = recency_entry(line);
            count_write_backs(post, LEVEL_L3, (member_mask)1 << i);
        }
    }
}

void fleet_clean(struct core *core, enum cache_level level, uint64_t line, bool dirty_in_front) {
    for (size_t squad = 0; squad < fleet_squad_count(core->sim); squad++) {
        if (is_private(level))
            clean_private(post_of(core, squad), level, line, dirty_in_front);
        else if (level == LEVEL_L3)
            clean_l3(post_of(core, squad), line);
    }
}

static void list_private(const struct records *records, enum private_level level,
                         struct line_list *list) {
    for (uint32_t number = 0; number < records->words.count; number += records->record_words) {
        const struct record *record = record_at(records->words.items, number);
        if (record->levels[level].held)
            vector_push(&list->lines, record->line);
    }
}

void fleet_lines(const struct core *core, enum cache_level level, struct line_list *list) {
    for (size_t squad = 0; squad < fleet_squad_count(core->sim); squad++) {
        struct post post = post_of(core, squad);
        if (is_private(level))
            list_private(&post.own->records, private_level_of(level), list);
        for (size_t i = 0; level == LEVEL_L3 && i < post.squad->count; i++)
            recency_lines(&post.l3[i], list);
    }
}
