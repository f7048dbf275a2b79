// The rules of one cache level, the first as well as the last: fills, stores, write-backs,
// inclusion and prefetching. docs/model.md states them in words.
//
// A level sends its requests either straight to the level below, or into a queue. They are inline
// so that a caller who knows the level's form gets code without the rules that do not apply.
#pragma once

#include "sim/cache/cache.h"
#include "sim/counts/accounts.h"
#include "sim/model/addresses.h"
#include "sim/model/classifier.h"
#include "sim/model/prefetch.h"

struct level {
    struct cache cache; // without memory if the level is absent
    enum cache_level name;
    unsigned shift; // from addresses to lines
    bool write_through, allocates;
    enum inclusion inclusion;
    uint8_t sent_victims;          // those with any of these flags go below
    struct prefetcher *prefetcher; // or NULL
    struct classifier *classifier; // under --why
    uint64_t *set_misses;          // likewise
    uint64_t **shadow_ages;        // likewise, in a first level: by slot, the line's in the shadow

    uint64_t *latest_lines; // for back/pass.c

    bool direct;                  // it calls `below` at once, and has no queue
    struct level *below;          // if it is direct and there is one
    VECTOR(struct level *) above; // if they are direct: all of them, in every thread
};

// What the caller knows of a level.
struct level_form {
    struct cache_form cache;
    bool queued; // it writes back, allocates, has a queue, and is neither inclusive nor exclusive
    bool bare;   // and has no prefetcher and no classifier
    bool last;   // and nobody reads its queue
};

#define ANY_LEVEL ((struct level_form){0})

// A load, a store or a fetch on its way through the levels.
struct demand {
    struct accounts accounts;
    enum origin origin;
    uint64_t now;         // the latest age
    struct request *next; // in the queue, which has room for MOST_REQUESTS
};

struct outcome {
    size_t way; // NO_WAY if the level does not hold the line
    size_t slot;
    bool missed;
    uint8_t replaced; // the flags of what a fill replaced
    bool dirty;       // an exclusive level gave up a dirty line, which the asker must look after
    uint64_t counts;  // packed, for the caller to charge to the level's group
};

// `slots` is for a first level, as in cache_init.
void level_init(struct level *level, const struct machine *machine, enum cache_level name,
                const struct first_slots *slots, size_t first_slot);
// Makes it classify its misses, and count those of each set.
void level_classify(struct level *level, const struct machine *machine, uint64_t *set_misses);
void level_free(struct level *level);
// Makes it call `below`, which may be NULL, and which must be direct already.
void level_connect(struct level *level, struct level *below);
struct level_form level_form_of(const struct machine *machine, enum cache_level name);

// The outcome's `replaced` has the flags of a line that it has removed.
struct outcome level_control(struct level *level, struct demand *demand, enum request_kind kind,
                             uint64_t line);

struct line_list {
    VECTOR(uint64_t) lines; // their addresses
};

// Adds the lines that it holds.
void level_list(struct level *level, struct line_list *list);

// For the functions below.
bool level_call_below(struct level *level, struct demand *demand, enum request_kind kind,
                      uint64_t address, uint32_t size);
bool level_remove_above(const struct level *level, uint64_t line);
bool level_is_held_above(const struct level *level, uint64_t line);
void level_take_victim(struct level *level, struct demand *demand, uint64_t line);

// Returns whether an exclusive level has given up a dirty line.
INLINE bool send_below(struct level *level, struct demand *demand, enum request_kind kind,
                       uint64_t address, uint32_t size, struct level_form form) {
    if (!form.queued && level->direct)
        return level_call_below(level, demand, kind, address, size);
    if (!form.last)
        *demand->next++ = (struct request){address, demand->accounts.tally, (uint8_t)kind,
                                           (uint8_t)demand->origin, 0};
    return false;
}

INLINE uint64_t victim_counts(uint8_t flags) {
    static const uint64_t counts[] = {[LINE_VALID] = PACKED_ONE(LEVEL_EVICTIONS),
                                      [LINE_VALID | LINE_DIRTY] = PACKED_ONE(LEVEL_EVICTIONS) +
                                                                  PACKED_ONE(LEVEL_WRITEBACKS)};
    return counts[flags & (LINE_VALID | LINE_DIRTY)];
}

INLINE void evict(struct level *level, struct demand *demand, struct victim victim,
                  struct outcome *outcome, struct level_form form) {
    if (!form.queued && victim.flags && level->inclusion == INCLUSION_INCLUSIVE &&
        level_remove_above(level, victim.line))
        victim.flags |= LINE_DIRTY;
    bool dirty = victim.flags & LINE_DIRTY, sent = victim.flags & level->sent_victims;
    outcome->counts += victim_counts(victim.flags);
    if (sent)
        send_below(level, demand, REQUEST_CLEAN_VICTIM + dirty, victim.line << level->shift,
                   1U << level->shift, form);
}

// `dirty` is for a line that an exclusive level has given up.
INLINE void install(struct level *level, struct demand *demand, const struct set *set,
                    uint64_t line, uint8_t flags, bool dirty, struct outcome *outcome,
                    struct level_form form) {
    bool keeps_dirty = dirty && level->name != LEVEL_L1I && !level->write_through;
    struct victim victim =
        set_fill(set, line, flags | (keeps_dirty ? LINE_DIRTY : 0), demand->now, form.cache);
    outcome->way = victim.way;
    outcome->slot = set->first_slot + victim.way;
    outcome->replaced = victim.flags;
    evict(level, demand, victim, outcome, form);
    if (dirty && !keeps_dirty) {
        outcome->counts += PACKED_ONE(LEVEL_WRITEBACKS);
        send_below(level, demand, REQUEST_WRITE_BACK, line << level->shift, 1U << level->shift,
                   form);
    }
}

// A predicted hit renews the line's age in the shadow too, so it needs the line to be there.
INLINE enum miss_class classify_in_first_level(struct level *level, const struct demand *demand,
                                               uint64_t line, bool allocates,
                                               const struct outcome *outcome) {
    struct classifier *classifier = level->classifier;
    enum miss_class class = classify_by_slots(classifier, line, allocates, demand->now);
    if (!classifier->latest_age)
        return class;
    uint32_t *slot = &classifier->real_slots[classifier->latest_age - classifier->ages];
    size_t lost = level->shadow_ages[*slot] == classifier->latest_age ? *slot : 0;
    if (lost != outcome->slot)
        slot_array(level->cache.slots, SLOT_KEYS)[lost] =
            slot_array(level->cache.slots, SLOT_STORE_KEYS)[lost] = NO_LINE;
    *slot = outcome->way == NO_WAY ? 0 : (uint32_t)outcome->slot;
    level->shadow_ages[*slot] = classifier->latest_age;
    return class;
}

INLINE void classify(struct level *level, const struct demand *demand, uint64_t line,
                     bool allocates, const struct outcome *outcome, struct level_form form) {
    enum miss_class class = form.cache.aged || (!form.cache.ranked && level->shadow_ages)
                                ? classify_in_first_level(level, demand, line, allocates, outcome)
                                : classify_by_tickets(level->classifier, line, allocates);
    if (!outcome->missed || !demand->accounts.totals)
        return;
    level->set_misses[set_of_line(line, level->cache.sets)]++;
    charge(&demand->accounts, GROUP_DETAIL + level->name, PACKED_ONE(DETAIL_CLASSES + class));
}

// For a demand. `flags` are the line's, or NULL after a miss.
INLINE void alert_prefetcher(struct level *level, uint64_t line, uint8_t *flags) {
    if (!flags || *flags & LINE_PREFETCHED)
        prefetcher_alert(level->prefetcher, line);
    if (flags)
        *flags &= (uint8_t)~LINE_PREFETCHED;
}

// For a fill, a store or a prefetch, whose bytes lie in one line of this level.
INLINE struct outcome level_serve(struct level *level, struct demand *demand,
                                  enum request_kind kind, uint64_t address, uint32_t size,
                                  struct level_form form) {
    bool is_demand = kind != REQUEST_PREFETCH, store = kind == REQUEST_STORE;
    bool exclusive = !form.queued && level->inclusion == INCLUSION_EXCLUSIVE;
    bool allocates = form.queued || !store || level->allocates;
    bool writes_through = !form.queued && store && level->write_through;
    uint8_t stored = store && !writes_through ? LINE_DIRTY : 0;
    uint64_t line = address >> level->shift;
    struct set set = cache_set(&level->cache, line, form.cache);
    size_t way = set_find(&set, line, form.cache);
    struct outcome outcome = {way, set.first_slot + way, .missed = way == NO_WAY};
    demand->now++;

    if (!form.bare && level->prefetcher && is_demand)
        alert_prefetcher(level, line, outcome.missed ? NULL : &set.flags[way]);
    if (!outcome.missed && exclusive && !store) {
        outcome.dirty = set.flags[way] & LINE_DIRTY;
        outcome.way = NO_WAY;
        set_remove(&set, way);
    } else if (!outcome.missed) {
        set_hit(&set, way, demand->now, form.cache);
        if (stored)
            set.flags[way] |= stored;
    } else if (store && (exclusive || !allocates)) {
        send_below(level, demand, REQUEST_STORE, address, size, form);
    } else {
        outcome.dirty = send_below(level, demand, store ? REQUEST_FILL : kind, line << level->shift,
                                   1U << level->shift, form);
        if (!exclusive) {
            install(level, demand, &set, line, LINE_VALID | stored, outcome.dirty, &outcome, form);
            outcome.dirty = false;
            outcome.counts += is_demand ? 0 : PACKED_ONE(LEVEL_PREFETCHES);
        }
    }
    if (writes_through && outcome.way != NO_WAY) {
        charge(&demand->accounts, GROUP_DETAIL + level->name,
               PACKED_ONE(DETAIL_FURTHER_BELOW + demand->origin));
        send_below(level, demand, REQUEST_STORE, address, size, form);
        outcome.way = set.tags[outcome.way] == ~line ? outcome.way : NO_WAY;
    }
    if (outcome.missed && is_demand)
        outcome.counts += PACKED_ONE(LEVEL_MISSES + demand->origin);
    if (!form.bare && level->classifier && is_demand)
        classify(level, demand, line, allocates, &outcome, form);
    return outcome;
}

typedef void prefetch_listener(void *context, struct outcome outcome);

// Makes the prefetches that are planned. `listener` may be NULL.
INLINE void level_prefetch(struct level *level, struct demand *demand, prefetch_listener *listener,
                           void *context, struct level_form form) {
    vector_each (plan, &level->prefetcher->planned)
        for (uint64_t line = plan->alert, left = plan->count; left--;) {
            struct set set = cache_set(&level->cache, line += (uint64_t)plan->step, form.cache);
            if (set_find(&set, line, form.cache) != NO_WAY ||
                (!form.queued && level->inclusion == INCLUSION_EXCLUSIVE &&
                 level_is_held_above(level, line)))
                continue;
            struct outcome outcome = {.counts = PACKED_ONE(LEVEL_PREFETCHES)};
            bool dirty = send_below(level, demand, REQUEST_PREFETCH, line << level->shift,
                                    1U << level->shift, form);
            demand->now++;
            install(level, demand, &set, line, LINE_VALID | LINE_PREFETCHED, dirty, &outcome, form);
            charge(&demand->accounts, GROUP_LEVEL + level->name, outcome.counts);
            if (listener)
                listener(context, outcome);
        }
    level->prefetcher->planned.count = 0;
}

static inline bool level_has_prefetches(const struct level *level) {
    return level->prefetcher && level->prefetcher->planned.count;
}

// A level that holds the line marks it dirty, without making it recently used.
INLINE void take_write_back(struct level *level, struct demand *demand, uint64_t address,
                            uint32_t size, struct level_form form) {
    struct set set = cache_set(&level->cache, address >> level->shift, form.cache);
    size_t way = set_find(&set, address >> level->shift, form.cache);
    if (way != NO_WAY && (form.queued || !level->write_through))
        set.flags[way] |= LINE_DIRTY;
    else
        send_below(level, demand, REQUEST_WRITE_BACK, address, size, form);
}

// Any request but a control, in one line of this one. It answers as send_below does.
INLINE bool level_receive(struct level *level, struct demand *demand, enum request_kind kind,
                          uint64_t address, uint32_t size, struct level_form form) {
    if (kind <= REQUEST_STORE) {
        struct outcome outcome = level_serve(level, demand, kind, address, size, form);
        if (outcome.counts)
            charge(&demand->accounts, GROUP_LEVEL + level->name, outcome.counts);
        return outcome.dirty;
    }
    if (!form.queued && kind <= REQUEST_DIRTY_VICTIM && level->inclusion == INCLUSION_EXCLUSIVE)
        level_take_victim(level, demand, address >> level->shift);
    if (kind == REQUEST_DIRTY_VICTIM || kind == REQUEST_WRITE_BACK)
        take_write_back(level, demand, address, size, form);
    return false;
}
