// The rules of one cache level, the first as well as the last: fills, stores, write-backs,
// inclusion and prefetching. docs/model.md states them in words.
//
// A level sends its requests either straight to the level below, or into a queue. They are inline
// so that a caller who knows the level's form gets code without the rules that do not apply.
#pragma once

#include "sim/cache/cache.h"
#include "sim/counts/accounts.h"
#include "sim/model/addresses.h"
#include "sim/model/lookup_log.h"
#include "sim/model/prefetch.h"

struct level {
    struct cache cache; // without memory if the level is absent
    enum cache_level name;
    unsigned shift; // from addresses to lines
    bool write_through, allocates;
    enum inclusion inclusion;
    uint8_t sent_victims;        // those with any of these flags go below
    bool last, fills_every_miss; // see counter.h
    enum write_backs write_backs;
    struct cache *victim_cache; // or NULL
    uint64_t victims_taken;
    struct lookup_log *log;        // or NULL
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
    bool queued; // it writes back, allocates, is not direct, and needs no future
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
    bool writing_back;    // its lookups are now those of a write-back
};

struct outcome {
    size_t way; // NO_WAY if the level does not hold the line
    size_t slot;
    bool missed;
    uint8_t replaced; // the flags of what a fill replaced
    bool dirty;       // an exclusive level gave up a dirty line, which the asker must look after
    uint64_t counts;  // packed, for the caller to charge to the level's group
};

// What a run adds to its machine's levels. Each may be NULL.
struct level_extras {
    uint64_t *const *set_misses; // by level; with these, a level classifies its misses
    struct futures *futures;
    struct lookup_log *log;
};

// `slots` is for a first level, as in cache_init.
void level_init(struct level *level, const struct machine *machine, enum cache_level name,
                const struct level_extras *extras, const struct first_slots *slots,
                size_t first_slot);
void tlb_init(struct cache *tlb, const struct machine *machine, enum tlb_level name,
              const struct level_extras *extras, const struct first_slots *slots,
              size_t first_slot);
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

// The flags of the line, in the level or in its victim cache; or NULL.
uint8_t *level_find(struct level *level, uint64_t line);

// For the functions below.
uint8_t level_take_from_victim_cache(struct level *level, uint64_t line);
struct victim level_pass_victim_cache(struct level *level, struct victim victim);
void level_write_back_as_access(struct level *level, struct demand *demand, uint64_t line);
bool level_call_below(struct level *level, struct demand *demand, enum request_kind kind,
                      uint64_t address, uint32_t size);
bool level_remove_above(const struct level *level, uint64_t line);
bool level_is_held_above(const struct level *level, uint64_t line);
void level_take_victim(struct level *level, struct demand *demand, uint64_t line);

// Returns whether an exclusive level has given up a dirty line.
INLINE bool send_below(struct level *level, struct demand *demand, enum request_kind kind,
                       uint64_t address, uint32_t size, struct level_form form) {
    if (!form.queued && level->last && kind == REQUEST_STORE)
        charge(&demand->accounts, GROUP_TRAFFIC, PACKED_ONE(TRAFFIC_FURTHER_WRITES));
    if (!form.queued && level->last && kind < REQUEST_STORE && !level->fills_every_miss)
        charge(&demand->accounts, GROUP_TRAFFIC, PACKED_ONE(TRAFFIC_FURTHER_READS));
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

INLINE void send_replaced(struct level *level, struct demand *demand, enum request_kind kind,
                          uint64_t line, struct level_form form) {
    if (!form.queued && level->write_backs != WRITE_BACKS_QUIET && level->below &&
        kind != REQUEST_CLEAN_VICTIM)
        level_write_back_as_access(level, demand, line);
    else
        send_below(level, demand, kind, line << level->shift, 1U << level->shift, form);
}

INLINE void evict(struct level *level, struct demand *demand, struct victim victim,
                  struct outcome *outcome, struct level_form form) {
    if (!form.queued && victim.flags && level->inclusion == INCLUSION_INCLUSIVE &&
        level_remove_above(level, victim.line))
        victim.flags |= LINE_DIRTY;
    struct victim gone = !form.queued && level->victim_cache && victim.flags
                             ? level_pass_victim_cache(level, victim)
                             : victim;
    bool dirty = gone.flags & LINE_DIRTY, sent = gone.flags & level->sent_victims;
    outcome->counts += victim_counts((victim.flags & LINE_VALID) | (gone.flags & LINE_DIRTY));
    if (!form.queued && level->log && lookup_log_current(level->log)->level == level->name) {
        struct observed_lookup *logged = lookup_log_current(level->log);
        logged->evicted = victim.flags;
        logged->victim = victim.line << level->shift;
        logged->wrote_back = dirty;
        logged->written = gone.line << level->shift;
    }
    if (sent)
        send_replaced(level, demand, REQUEST_CLEAN_VICTIM + dirty, gone.line, form);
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

// Brings a line from below, and makes room for it: afterwards, unless write-backs come `before`.
INLINE void fill(struct level *level, struct demand *demand, const struct set *set,
                 enum request_kind kind, uint64_t line, uint8_t flags, struct outcome *outcome,
                 struct level_form form) {
    bool before = !form.queued && level->write_backs == WRITE_BACKS_BEFORE;
    bool dirty =
        !before && send_below(level, demand, kind, line << level->shift, 1U << level->shift, form);
    install(level, demand, set, line, flags, dirty, outcome, form);
    if (before)
        send_below(level, demand, kind, line << level->shift, 1U << level->shift, form);
}

INLINE size_t open_in_log(const struct level *level, const struct demand *demand,
                          enum request_kind kind, uint64_t address, bool missed) {
    enum lookup_cause cause = demand->writing_back       ? CAUSE_WRITE_BACK
                              : kind == REQUEST_PREFETCH ? CAUSE_PREFETCH
                                                         : CAUSE_DEMAND;
    return lookup_log_open(
        level->log, (struct observed_lookup){false, level->name, cause, address, .missed = missed});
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
    if (!form.queued && level->log)
        lookup_log_current(level->log)->class = class;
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
    bool logged = !form.queued && level->log, has_victims = !form.queued && level->victim_cache;
    size_t outer = logged ? open_in_log(level, demand, kind, address, outcome.missed) : 0;
    if (!form.queued && level->cache.future)
        future_advance(level->cache.future, line);
    uint8_t recovered =
        has_victims && outcome.missed ? level_take_from_victim_cache(level, line) : 0;
    if (has_victims && outcome.missed && is_demand)
        charge(&demand->accounts, GROUP_DETAIL + level->name,
               PACKED_ONE(recovered ? DETAIL_VICTIM_HITS : DETAIL_FURTHER_BELOW + demand->origin));

    if (!form.bare && level->prefetcher && is_demand && (form.queued || !demand->writing_back))
        alert_prefetcher(level, line, outcome.missed ? NULL : &set.flags[way]);
    if (!outcome.missed && exclusive && !store) {
        outcome.dirty = set.flags[way] & LINE_DIRTY;
        outcome.way = NO_WAY;
        set_remove(&set, way);
    } else if (!outcome.missed) {
        set_hit(&set, way, demand->now, form.cache);
        if (stored)
            set.flags[way] |= stored;
    } else if (store && !recovered && (exclusive || !allocates)) {
        send_below(level, demand, REQUEST_STORE, address, size, form);
    } else if (exclusive) {
        outcome.dirty =
            send_below(level, demand, kind, line << level->shift, 1U << level->shift, form);
    } else {
        if (recovered)
            install(level, demand, &set, line, recovered | stored, false, &outcome, form);
        else
            fill(level, demand, &set, store ? REQUEST_FILL : kind, line, LINE_VALID | stored,
                 &outcome, form);
        outcome.counts += is_demand ? 0 : PACKED_ONE(LEVEL_PREFETCHES);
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
    if (logged) {
        lookup_log_current(level->log)->in_victim_cache = recovered;
        lookup_log_close(level->log, outer);
    }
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
                (!form.queued && level->victim_cache && level_find(level, line)) ||
                (!form.queued && level->inclusion == INCLUSION_EXCLUSIVE &&
                 level_is_held_above(level, line)))
                continue;
            struct outcome outcome = {.counts = PACKED_ONE(LEVEL_PREFETCHES)};
            bool logged = !form.queued && level->log;
            size_t outer =
                logged ? open_in_log(level, demand, REQUEST_PREFETCH, line << level->shift, true)
                       : 0;
            demand->now++;
            fill(level, demand, &set, REQUEST_PREFETCH, line, LINE_VALID | LINE_PREFETCHED,
                 &outcome, form);
            if (logged)
                lookup_log_close(level->log, outer);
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
    uint8_t *flags = way != NO_WAY ? &set.flags[way]
                     : !form.queued && level->victim_cache
                         ? level_find(level, address >> level->shift)
                         : NULL;
    if (flags && (form.queued || !level->write_through)) {
        *flags |= LINE_DIRTY;
        return;
    }
    if (level->last)
        charge(&demand->accounts, GROUP_TRAFFIC, PACKED_ONE(TRAFFIC_FURTHER_WRITES));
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
