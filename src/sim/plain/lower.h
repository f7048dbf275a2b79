// The lower levels of a plain machine, for first.h. Each takes a batch in a tight loop of its own.
#pragma once

#include "sim/why/classifier.h"
#include "sim/why/why.h"

#define INLINE static inline __attribute__((always_inline))

enum {
    LINES_AT_ONCE = 128
};

typedef int8_t rank_lanes __attribute__((vector_size(RECENCY_LANES), aligned(1), may_alias));

// A cache is *regular* if its sets are a power of two and fit one vector. Each loop is compiled
// once for those, with `regular` a constant, and once for any.
static inline bool is_regular(const struct recency_cache *cache) {
    return cache->stride == RECENCY_LANES && number_is_power_of_two(cache->sets);
}

INLINE struct recency_cache as_known(struct recency_cache cache, bool regular) {
    cache.stride = regular ? RECENCY_LANES : cache.stride;
    return cache;
}

INLINE struct recency_set set_for(const struct recency_cache *cache, uint64_t line, bool regular) {
    return recency_set_at(cache,
                          regular ? line & (cache->sets - 1) : set_of_line(line, cache->sets));
}

INLINE uint32_t way_of(struct recency_set set, uint32_t stride, uint64_t line) {
    for (uint32_t first = 0; first < stride; first += RECENCY_LANES) {
        uint32_t candidates = equal_bytes(set.marks + first, recency_mark(line));
        for (; candidates; candidates &= candidates - 1) {
            uint32_t way = first + (uint32_t)__builtin_ctz(candidates);
            if ((set.entries[way] & ~(uint64_t)ENTRY_DIRTY) == recency_entry(line))
                return way;
        }
    }
    return NO_SLOT;
}

INLINE void make_latest(const struct recency_cache *cache, struct recency_set set, uint32_t way,
                        uint8_t rank) {
    for (uint32_t first = 0; first < cache->stride; first += RECENCY_LANES) {
        rank_lanes *ranks = (rank_lanes *)(set.ranks + first);
        *ranks += *ranks > (int8_t)rank;
    }
    set.ranks[way] = (uint8_t)(cache->ways - 1);
}

// Returns the entry that was replaced.
INLINE uint64_t fill(const struct recency_cache *cache, struct recency_set set, uint64_t line) {
    uint32_t way = 0, unranked = equal_bytes(set.ranks, 0);
    while (!unranked && way + RECENCY_LANES < cache->stride)
        unranked = equal_bytes(set.ranks + (way += RECENCY_LANES), 0);
    way += (uint32_t)__builtin_ctz(unranked);
    uint64_t replaced = set.entries[way];
    set.entries[way] = recency_entry(line);
    set.marks[way] = recency_mark(line);
    make_latest(cache, set, way, 0);
    return replaced;
}

// Items on their way to a level.
struct queue {
    const struct passed *start, *end;
};

// What --why adds to a level. Without a classifier, a loop is compiled without any of it.
struct inquiry {
    struct classifier *classifier;
    uint64_t *set_misses;
    size_t first_outcome;
};

INLINE struct inquiry inquiry_of(const struct core *core, enum cache_level level) {
    return (struct inquiry){core->why->classifiers[level], core->sim->result->set_misses[level],
                            OUTCOME_CLASSES + (level - LEVEL_L2) * MISS_CLASSES};
}

// Returns the end of what it has put at `next` for the level below.
INLINE struct passed *pass_level_as(struct outcomes *outcomes, size_t level_outcomes,
                                    struct recency_cache cache, unsigned shift, struct queue queue,
                                    struct passed *next, bool regular, struct inquiry why) {
    struct outcome_bytes *by_tally = outcomes->by_tally.items;
    cache = as_known(cache, regular);
    for (const struct passed *item = queue.start; item < queue.end; item++) {
        uint64_t line = item->address >> shift;
        struct recency_set set = set_for(&cache, line, regular);
        uint32_t way = way_of(set, cache.stride, line);
        if (why.classifier && item->kind != PASSED_WRITEBACK) {
            enum miss_class class = classify_by_tickets(why.classifier, line, true);
            if (way == NO_SLOT) {
                outcomes_count(outcomes, by_tally, item->tally, why.first_outcome + class);
                why.set_misses[set_of_line(line, cache.sets)] += item->tally != TALLY_BIN;
            }
        }
        if (way != NO_SLOT) {
            if (item->kind == PASSED_WRITEBACK)
                set.entries[way] |= ENTRY_DIRTY;
            else
                make_latest(&cache, set, way, set.ranks[way]);
            continue;
        }
        if (next)
            *next++ = *item;
        if (item->kind == PASSED_WRITEBACK)
            continue;
        uint64_t replaced = fill(&cache, set, line);
        outcomes_count(outcomes, by_tally, item->tally,
                       (uint16_t)item->kind + level_outcomes + replaced % (1 << ENTRY_BITS));
        if (next && replaced & ENTRY_DIRTY)
            *next++ = (struct passed){replaced >> ENTRY_BITS << shift, 0, PASSED_WRITEBACK};
    }
    return next;
}

static __attribute__((noinline, nonnull, returns_nonnull)) struct passed *
pass_l2(const struct core *core, struct outcomes *outcomes, struct queue queue,
        struct passed *next) {
    const struct recency_cache *l2 = &core->plain_l2;
    unsigned shift = core->sim->layout.line_shift[LEVEL_L2];
    return is_regular(l2) ? pass_level_as(outcomes, OUTCOME_L2, *l2, shift, queue, next, true,
                                          (struct inquiry){0})
                          : pass_level_as(outcomes, OUTCOME_L2, *l2, shift, queue, next, false,
                                          (struct inquiry){0});
}

// Most lookups in so many sets find the latest line of theirs, which changes nothing. The host's
// caches hold few of the other sets, so they are asked for together.
INLINE void pass_l3_as(struct outcomes *outcomes, struct recency_cache l3, unsigned shift,
                       struct queue queue, bool regular) {
    struct passed rest[2 * LINES_AT_ONCE], *next = rest;
    l3 = as_known(l3, regular);
    for (const struct passed *item = queue.start; item < queue.end; item++) {
        uint64_t line = item->address >> shift;
        size_t index = regular ? line & (l3.sets - 1) : set_of_line(line, l3.sets);
        if (item->kind != PASSED_WRITEBACK) {
            if (l3.latest[index] == ~line)
                continue;
            l3.latest[index] = ~line;
        }
        *next++ = *item;
        __builtin_prefetch(recency_set_at(&l3, index).marks, 1);
        __builtin_prefetch(recency_set_at(&l3, index).entries + 8, 1);
    }
    pass_level_as(outcomes, OUTCOME_L3, l3, shift, (struct queue){rest, next}, NULL, regular,
                  (struct inquiry){0});
}

static __attribute__((noinline)) void pass_l3(const struct core *core, struct outcomes *outcomes,
                                              struct queue queue) {
    const struct recency_cache *l3 = &core->process->plain_l3;
    unsigned shift = core->sim->layout.line_shift[LEVEL_L3];
    if (is_regular(l3))
        pass_l3_as(outcomes, *l3, shift, queue, true);
    else if (l3->sets_start)
        pass_l3_as(outcomes, *l3, shift, queue, false);
}

static __attribute__((noinline, flatten)) struct queue
pass_asking_why(const struct core *core, struct outcomes *outcomes, enum cache_level level,
                struct queue queue, struct passed *next) {
    struct recency_cache cache = level == LEVEL_L2 ? core->plain_l2 : core->process->plain_l3;
    unsigned shift = core->sim->layout.line_shift[level];
    if (!cache.sets_start)
        return queue;
    struct inquiry why = inquiry_of(core, level);
    for (const struct passed *item = queue.start; item < queue.end; item++) {
        __builtin_prefetch(set_for(&cache, item->address >> shift, false).marks, 1);
        __builtin_prefetch(history_word(&why.classifier->history, item->address >> shift), 1);
    }
    size_t first = level == LEVEL_L2 ? OUTCOME_L2 : OUTCOME_L3;
    if (is_regular(&cache))
        return (struct queue){next,
                              pass_level_as(outcomes, first, cache, shift, queue, next, true, why)};
    return (struct queue){next,
                          pass_level_as(outcomes, first, cache, shift, queue, next, false, why)};
}

static void pass_lines(const struct core *core, struct outcomes *outcomes, struct queue queue) {
    struct outcome_bytes *by_tally = outcomes->by_tally.items;
    for (const struct passed *item = queue.start; item < queue.end; item++) {
        outcomes_count(outcomes, by_tally, item->tally, (uint16_t)item->kind + (item->kind >> 16));
    }
    struct passed past_l2[2 * LINES_AT_ONCE];
    if (core->why) {
        queue = pass_asking_why(core, outcomes, LEVEL_L2, queue, past_l2);
        pass_asking_why(core, outcomes, LEVEL_L3, queue, NULL);
        return;
    }
    if (core->plain_l2.sets_start)
        queue = (struct queue){past_l2, pass_l2(core, outcomes, queue, past_l2)};
    pass_l3(core, outcomes, queue);
}

INLINE void pass_pages_as(struct outcomes *outcomes, struct recency_cache stlb, struct queue queue,
                          bool regular) {
    struct outcome_bytes *by_tally = outcomes->by_tally.items;
    stlb = as_known(stlb, regular);
    for (const struct passed *item = queue.end; item-- > queue.start;) {
        outcomes_count(outcomes, by_tally, item->tally, item->kind + OUTCOME_TLB);
        if (!regular && !stlb.sets_start)
            continue;
        uint64_t page = item->address;
        struct recency_set set = set_for(&stlb, page, regular);
        uint32_t way = way_of(set, stlb.stride, page);
        if (way != NO_SLOT) {
            make_latest(&stlb, set, way, set.ranks[way]);
        } else {
            fill(&stlb, set, page);
            outcomes_count(outcomes, by_tally, item->tally, item->kind + OUTCOME_STLB);
        }
    }
}

static void run_batch(const struct batch *batch, struct outcomes *outcomes) {
    const struct core *core = batch->core;
    for (struct queue part = {batch->start, batch->start}; part.end < batch->filled.lines;) {
        ptrdiff_t left = batch->filled.lines - part.end;
        part = (struct queue){part.end, part.end + (left < LINES_AT_ONCE ? left : LINES_AT_ONCE)};
        pass_lines(core, outcomes, part);
    }
    struct queue pages = {batch->filled.pages, batch->end};
    if (is_regular(&core->plain_stlb))
        pass_pages_as(outcomes, core->plain_stlb, pages, true);
    else
        pass_pages_as(outcomes, core->plain_stlb, pages, false);
}
