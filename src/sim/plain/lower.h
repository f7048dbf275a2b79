// The lower levels of a plain machine, for first.h. Each takes a batch in a tight loop of its own.
#pragma once

#include "sim/run/path.h"
#include "sim/why/classifier.h"
#include "sim/why/why.h"

#define INLINE static inline __attribute__((always_inline))

// The common counts get code of their own, with no loop in it.
#define BY_COUNT(search, values, count, ...)                                                       \
    ((count) == 8    ? search(values, 8, ##__VA_ARGS__)                                            \
     : (count) == 4  ? search(values, 4, ##__VA_ARGS__)                                            \
     : (count) == 16 ? search(values, 16, ##__VA_ARGS__)                                           \
                     : search(values, count, ##__VA_ARGS__))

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

// What --why adds to a level. Without a classifier, a loop is compiled without any of it.
struct inquiry {
    struct classifier *classifier;
    uint64_t *set_misses;
    size_t first_outcome;
};

INLINE struct inquiry inquiry_of(const struct core *core, enum cache_level level) {
    return (struct inquiry){core->why->classifiers[level], core->sim->result->set_misses[level],
                            OUTCOME_CLASSES + level * MISS_CLASSES};
}

// Most lookups in the many sets of l3 find the latest line of theirs, which changes nothing. The
// host's caches hold few of the other sets, so those are asked for early.
INLINE bool concerns_l3(const struct recency_cache *l3, uint64_t line, bool regular) {
    size_t index = regular ? line & (l3->sets - 1) : set_of_line(line, l3->sets);
    if (l3->latest[index] == ~line)
        return false;
    l3->latest[index] = ~line;
    __builtin_prefetch(recency_set_at(l3, index).marks, 1);
    __builtin_prefetch(recency_set_at(l3, index).entries + 8, 1);
    return true;
}

// Returns the end of what it has put at `next` for the level below. Given an `l3` with the same
// lines, one loop does more: it counts the first level's outcomes, and leaves out what does not
// concern `l3`.
INLINE struct passed *pass_level_as(struct outcomes *outcomes, size_t level_outcomes,
                                    struct recency_cache cache, unsigned shift, struct queue queue,
                                    struct passed *next, bool regular,
                                    const struct recency_cache *l3, struct inquiry why) {
    struct outcome_bytes *by_tally = outcomes->by_tally.items;
    cache = as_known(cache, regular);
    for (const struct passed *item = queue.start; item < queue.end; item++) {
        uint64_t line = item->address >> shift;
        struct recency_set set = set_for(&cache, line, regular);
        uint32_t way = way_of(set, cache.stride, line), kind = item->kind;
        if (kind == PASSED_WRITEBACK) {
            if (way != NO_SLOT)
                set.entries[way] |= ENTRY_DIRTY;
            else if (next)
                *next++ = *item;
            continue;
        }
        uint32_t tally = item->tally;
        size_t origin = (uint16_t)kind;
        if (l3)
            outcomes_count(outcomes, by_tally, tally, origin + (kind >> PASSED_REPLACED_SHIFT));
        if (why.classifier) {
            enum miss_class class = classify_by_tickets(why.classifier, line, true);
            if (way == NO_SLOT) {
                outcomes_count(outcomes, by_tally, tally, why.first_outcome + class);
                why.set_misses[set_of_line(line, cache.sets)] += tally != TALLY_BIN;
            }
        }
        if (way != NO_SLOT) {
            make_latest(&cache, set, way, set.ranks[way]);
            continue;
        }
        if (next && (!l3 || concerns_l3(l3, line, regular)))
            *next++ = *item;
        uint64_t replaced = fill(&cache, set, line);
        // As branches, these let the host know early where the count goes.
        if (replaced & ENTRY_DIRTY) {
            outcomes_count(outcomes, by_tally, tally,
                           origin + level_outcomes + (ENTRY_VALID | ENTRY_DIRTY));
            if (next)
                *next++ = (struct passed){replaced >> ENTRY_BITS << shift, 0, PASSED_WRITEBACK};
        } else if (__builtin_expect(replaced != 0, 1)) {
            outcomes_count(outcomes, by_tally, tally, origin + level_outcomes + ENTRY_VALID);
        } else {
            outcomes_count(outcomes, by_tally, tally, origin + level_outcomes);
        }
    }
    return next;
}

static __attribute__((noinline, nonnull, returns_nonnull)) struct passed *
pass_usual_l2(const struct lower_levels *levels, struct outcomes *outcomes, struct queue queue,
              struct passed *next) {
    struct recency_cache l3 = *levels->l3;
    if (!is_regular(levels->l2) || !is_regular(&l3))
        return pass_level_as(outcomes, OUTCOME_L2, *levels->l2, USUAL_LINE_SHIFT, queue, next,
                             false, &l3, (struct inquiry){0});
    l3 = as_known(l3, true);
    return pass_level_as(outcomes, OUTCOME_L2, *levels->l2, USUAL_LINE_SHIFT, queue, next, true,
                         &l3, (struct inquiry){0});
}

// Returns what goes on to the level below.
INLINE struct queue pass_any_level(const struct lower_levels *levels, struct outcomes *outcomes,
                                   enum cache_level level, struct queue queue, struct passed *next,
                                   bool asking) {
    struct recency_cache cache = *(level == LEVEL_L2 ? levels->l2 : levels->l3);
    unsigned shift = levels->line_shift[level];
    if (!cache.sets_start)
        return queue;
    struct inquiry why = asking ? inquiry_of(levels->asker, level) : (struct inquiry){0};
    for (const struct passed *item = queue.start; asking && item < queue.end; item++) {
        __builtin_prefetch(set_for(&cache, item->address >> shift, false).marks, 1);
        __builtin_prefetch(history_word(&why.classifier->history, item->address >> shift), 1);
    }
    size_t first = level == LEVEL_L2 ? OUTCOME_L2 : OUTCOME_L3;
    if (is_regular(&cache))
        return (struct queue){
            next, pass_level_as(outcomes, first, cache, shift, queue, next, true, NULL, why)};
    return (struct queue){
        next, pass_level_as(outcomes, first, cache, shift, queue, next, false, NULL, why)};
}

static __attribute__((noinline, flatten)) struct queue
pass_level(const struct lower_levels *levels, struct outcomes *outcomes, enum cache_level level,
           struct queue queue, struct passed *next) {
    return levels->asker ? pass_any_level(levels, outcomes, level, queue, next, true)
                         : pass_any_level(levels, outcomes, level, queue, next, false);
}

// What it needs is copied first, since the first level's thread keeps writing beside it.
static void count_first_classes(const struct core *core, struct outcomes *outcomes,
                                struct queue queue) {
    const struct sim *sim = core->sim;
    struct {
        struct inquiry why;
        uint32_t sets, shift;
    } sides[SIDES];
    for (enum side side = 0; side < SIDES; side++) {
        enum cache_level level = sim->layout.first_level[side];
        sides[side].why = inquiry_of(core, level);
        sides[side].sets = sim->why->sets[level];
        sides[side].shift = sim->layout.first_shift[side];
    }
    for (const struct passed *item = queue.start; item < queue.end; item++) {
        if (item->kind == PASSED_WRITEBACK)
            continue;
        __auto_type own = &sides[side_of((uint16_t)item->kind / ORIGIN_OUTCOMES)];
        own->why.set_misses[set_of_line(item->address >> own->shift, own->sets)] +=
            item->tally != TALLY_BIN;
        outcomes_count(outcomes, outcomes->by_tally.items, item->tally,
                       own->why.first_outcome + (item->kind >> PASSED_CLASS_SHIFT));
    }
}

static void pass_few_lines(const struct lower_levels *levels, struct outcomes *outcomes,
                           struct queue queue) {
    struct passed past_l2[2 * LINES_AT_ONCE];
    if (!levels->asker && levels->line_shift[LEVEL_L2] == USUAL_LINE_SHIFT &&
        levels->line_shift[LEVEL_L3] == USUAL_LINE_SHIFT) {
        queue = (struct queue){past_l2, pass_usual_l2(levels, outcomes, queue, past_l2)};
    } else {
        for (const struct passed *item = queue.start; item < queue.end; item++)
            outcomes_count(outcomes, outcomes->by_tally.items, item->tally,
                           (uint16_t)item->kind + (uint8_t)(item->kind >> PASSED_REPLACED_SHIFT));
        if (levels->asker)
            count_first_classes(levels->asker, outcomes, queue);
        queue = pass_level(levels, outcomes, LEVEL_L2, queue, past_l2);
    }
    pass_level(levels, outcomes, LEVEL_L3, queue, NULL);
}

static void pass_lines(const struct lower_levels *levels, struct outcomes *outcomes,
                       struct queue queue) {
    while (queue.start < queue.end) {
        struct queue part = {queue.start, queue_part_end(queue, LINES_AT_ONCE)};
        pass_few_lines(levels, outcomes, part);
        queue.start = part.end;
    }
}

static void pass_l3(const struct recency_cache *l3, unsigned shift, struct outcomes *outcomes,
                    struct queue queue) {
    const unsigned shifts[CACHE_LEVELS] = {[LEVEL_L3] = shift};
    struct passed kept[LINES_AT_ONCE];
    while (queue.start < queue.end && l3->sets_start) {
        struct passed *next = kept;
        for (const struct passed *end = queue_part_end(queue, LINES_AT_ONCE); queue.start < end;
             queue.start++)
            if (queue.start->kind == PASSED_WRITEBACK ||
                concerns_l3(l3, queue.start->address >> shift, false))
                *next++ = *queue.start;
        pass_level(&(struct lower_levels){.l3 = l3, .line_shift = shifts}, outcomes, LEVEL_L3,
                   (struct queue){kept, next}, NULL);
    }
}

// Returns whether it missed.
INLINE bool search_stlb(struct plain_stlb *stlb, uint64_t page, uint64_t now) {
    size_t first = STLB_FIRST_SLOT + (size_t)set_of_line(page, stlb->sets) * stlb->stride;
    struct lanes set = {stlb->tags + first, stlb->ages + first};
    size_t way = BY_COUNT(find_lane, set.tags, stlb->stride, page);
    bool missed = way >= stlb->stride;
    way = missed ? BY_COUNT(oldest_lane, set.ages, stlb->stride) : way;
    replace_lane(set, way, page, now);
    stlb->hints[page % STLB_HINTS] = (uint32_t)(first + way);
    return missed;
}

static void pass_pages(struct plain_stlb *stlb, struct outcomes *outcomes, struct queue queue) {
    struct outcome_bytes *by_tally = outcomes->by_tally.items;
    if (!stlb) {
        for (const struct passed *item = queue.start; item < queue.end; item++)
            outcomes_count(outcomes, by_tally, item->tally, (size_t)item->kind + OUTCOME_TLB);
        return;
    }
    uint64_t now = stlb->clock, *tags = stlb->tags, *ages = stlb->ages;
    for (const struct passed *item = queue.end; item-- > queue.start;) {
        outcomes_count(outcomes, by_tally, item->tally, (size_t)item->kind + OUTCOME_TLB);
        uint32_t slot = stlb->hints[item->address % STLB_HINTS];
        if (__builtin_expect(tags[slot] == item->address, 1))
            ages[slot] = ++now;
        else if (search_stlb(stlb, item->address, ++now))
            outcomes_count(outcomes, by_tally, item->tally, (size_t)item->kind + OUTCOME_STLB);
    }
    stlb->clock = now;
}
