#include "sim/model/level.h"

#include <assert.h>

void level_init(struct level *level, const struct machine *machine, enum cache_level name,
                const struct level_extras *extras, const struct first_slots *slots,
                size_t first_slot) {
    const struct machine_cache *rules = &machine->caches[name];
    *level = (struct level){.name = name};
    if (!machine_has_cache(machine, name))
        return;
    cache_init(&level->cache, shape_of_cache(machine, name), slots, first_slot);
    level->shift = number_log2(rules->line);
    level->write_through = rules->write_through;
    level->allocates = rules->allocate;
    level->inclusion = name >= LEVEL_L2 ? rules->inclusion : INCLUSION_NONE;
    level->sent_victims = LINE_DIRTY;
    level->last = machine_level_below(machine, name) == CACHE_LEVELS;
    level->fills_every_miss = machine_fills_every_miss(machine, name);
    level->write_backs = machine->write_backs;
    level->prefetcher = prefetcher_new(rules);
    level->log = extras->log;
    if (rules->victims) {
        level->victim_cache = memory_new(1, sizeof *level->victim_cache);
        cache_init(level->victim_cache, (struct cache_shape){1, rules->victims, POLICY_FIFO, 0},
                   NULL, 0);
    }
    if (rules->policy == POLICY_OPT)
        cache_foresee(&level->cache, future_of_cache(extras->futures, name));
    if (extras->set_misses) {
        level->classifier = classifier_new((uint32_t)(rules->size / rules->line), name < LEVEL_L2);
        level->set_misses = extras->set_misses[name];
    }
}

void tlb_init(struct cache *tlb, const struct machine *machine, enum tlb_level name,
              const struct level_extras *extras, const struct first_slots *slots,
              size_t first_slot) {
    struct cache_shape shape = shape_of_tlb(machine, name);
    cache_init(tlb, shape, slots, first_slot);
    if (shape.policy == POLICY_OPT)
        cache_foresee(tlb, future_of_tlb(extras->futures, name));
}

void level_free(struct level *level) {
    for (struct level *below = level->below; below; below = below->below) {
        size_t kept = 0;
        vector_each (above, &below->above)
            if (*above != level)
                below->above.items[kept++] = *above;
        below->above.count = kept;
    }
    assert(!level->above.count);
    vector_free(&level->above);
    free(level->latest_lines);
    cache_free(&level->cache);
    if (level->victim_cache)
        cache_free(level->victim_cache);
    free(level->victim_cache);
    prefetcher_delete(level->prefetcher);
    classifier_delete(level->classifier);
}

void level_connect(struct level *level, struct level *below) {
    level->direct = true;
    level->below = below;
    if (below && below->inclusion == INCLUSION_EXCLUSIVE)
        level->sent_victims = LINE_VALID;
    for (; below; below = below->below)
        vector_push(&below->above, level);
}

struct level_form level_form_of(const struct machine *machine, enum cache_level name) {
    const struct machine_cache *rules = &machine->caches[name];
    bool queued = !rules->write_through && rules->allocate && rules->policy != POLICY_OPT;
    return (struct level_form){shape_form(shape_of_cache(machine, name), name < LEVEL_L2), queued,
                               .bare = queued && rules->prefetch == PREFETCH_NONE};
}

bool level_call_below(struct level *level, struct demand *demand, enum request_kind kind,
                      uint64_t address, uint32_t size) {
    struct level *below = level->below;
    bool dirty = false;
    for (uint32_t piece, done = 0; below && done < size; done += piece) {
        piece = first_piece(address + done, size - done, below->shift);
        if (done && (kind == REQUEST_FILL || kind == REQUEST_STORE))
            charge(&demand->accounts, GROUP_DETAIL + level->name,
                   PACKED_ONE(DETAIL_FURTHER_BELOW + demand->origin));
        dirty |= level_receive(below, demand, kind, address + done, piece, ANY_LEVEL);
    }
    return dirty;
}

void level_write_back_as_access(struct level *level, struct demand *demand, uint64_t line) {
    struct demand write = *demand;
    write.origin = ORIGIN_WRITE;
    write.writing_back = true;
    charge(&write.accounts, GROUP_DETAIL + level->name,
           PACKED_ONE(DETAIL_FURTHER_BELOW + ORIGIN_WRITE));
    level_call_below(level, &write, REQUEST_STORE, line << level->shift, 1U << level->shift);
    demand->now = write.now;
}

// Gives the set that holds the line, which may be the victim cache's.
static size_t find_way(struct level *level, uint64_t line, struct set *set) {
    *set = cache_set(&level->cache, line, ANY_CACHE);
    size_t way = set_find(set, line, ANY_CACHE);
    if (way != NO_WAY || !level->victim_cache)
        return way;
    *set = cache_set(level->victim_cache, line, ANY_CACHE);
    return set_find(set, line, ANY_CACHE);
}

uint8_t *level_find(struct level *level, uint64_t line) {
    struct set set;
    size_t way = find_way(level, line, &set);
    return way == NO_WAY ? NULL : &set.flags[way];
}

// Returns its flags, or 0.
uint8_t level_take_from_victim_cache(struct level *level, uint64_t line) {
    struct set set = cache_set(level->victim_cache, line, ANY_CACHE);
    size_t way = set_find(&set, line, ANY_CACHE);
    uint8_t flags = way == NO_WAY ? 0 : set.flags[way];
    if (flags)
        set_remove(&set, way);
    return flags;
}

// Returns the oldest victim, if this one pushes it out.
struct victim level_pass_victim_cache(struct level *level, struct victim victim) {
    struct set set = cache_set(level->victim_cache, victim.line, ANY_CACHE);
    return set_fill(&set, victim.line, victim.flags & (LINE_VALID | LINE_DIRTY),
                    ++level->victims_taken, ANY_CACHE);
}

struct outcome level_control(struct level *level, struct demand *demand, enum request_kind kind,
                             uint64_t line) {
    struct set set;
    size_t way = find_way(level, line, &set);
    struct outcome outcome = {NO_WAY, .slot = set.first_slot + way};
    if (level->classifier && kind == REQUEST_FLUSH)
        classifier_flush(level->classifier, line);
    if (level->classifier && kind == REQUEST_INVALIDATE && way != NO_WAY)
        classifier_invalidated(level->classifier, line);
    if (way != NO_WAY && kind != REQUEST_CLEAN) {
        outcome.replaced = set.cache == &level->cache ? set.flags[way] : 0;
        set_remove(&set, way);
    } else if (way != NO_WAY && set.flags[way] & LINE_DIRTY) {
        set.flags[way] &= (uint8_t)~LINE_DIRTY;
        if (set.cache->slots.words)
            slot_array(level->cache.slots, SLOT_STORE_KEYS)[outcome.slot] = NO_LINE;
        charge(&demand->accounts, GROUP_LEVEL + level->name, PACKED_ONE(LEVEL_WRITEBACKS));
        send_replaced(level, demand, REQUEST_WRITE_BACK, line, ANY_LEVEL);
    }
    return outcome;
}

// Returns whether any copy was dirty.
bool level_remove_above(const struct level *level, uint64_t line) {
    bool dirty = false;
    vector_each (above, &level->above) {
        struct set set = cache_set(&(*above)->cache, line, ANY_CACHE);
        size_t way = set_find(&set, line, ANY_CACHE);
        if (way == NO_WAY)
            continue;
        dirty |= (set.flags[way] & LINE_DIRTY) != 0;
        set_remove(&set, way);
    }
    return dirty;
}

bool level_is_held_above(const struct level *level, uint64_t line) {
    vector_each (above, &level->above)
        if (level_find(*above, line))
            return true;
    return false;
}

void level_take_victim(struct level *level, struct demand *demand, uint64_t line) {
    if (level_is_held_above(level, line))
        return;
    struct set set = cache_set(&level->cache, line, ANY_CACHE);
    struct outcome outcome = {0};
    demand->now++;
    install(level, demand, &set, line, LINE_VALID, false, &outcome, ANY_LEVEL);
    charge(&demand->accounts, GROUP_LEVEL + level->name, outcome.counts);
}

static void list_lines(struct cache *cache, unsigned shift, struct line_list *list) {
    for (uint32_t index = 0; cache && index < cache->sets; index++) {
        struct set set = cache_set(cache, index, ANY_CACHE);
        for (uint32_t way = 0; way < set.ways; way++)
            if (set.flags[way])
                vector_push(&list->lines, ~set.tags[way] << shift);
    }
}

void level_list(struct level *level, struct line_list *list) {
    list_lines(&level->cache, level->shift, list);
    list_lines(level->victim_cache, level->shift, list);
}
