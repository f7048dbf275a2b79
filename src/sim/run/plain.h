// The way through a plain machine. Each path includes this once, after defining three operations on
// sets whose `count` is a multiple of 8:
//
//   find_lane(values, count, value, ignored_bits)   the first equal lane, or NO_SLOT
//   oldest_lane(ages, count)                        the least lane
//   push_lanes(values, count, last, value)          moves lanes 0 to `last` - 1 up one, and puts
//                                                   `value` in lane 0
//
// Nothing below the first level can change it on such a machine. So misses are queued, and each
// lower level takes them in a loop of its own, with almost no branch that depends on the addresses.
#pragma once

#include "sim/memory/pages.h"
#include "sim/memory/watch.h"
#include "sim/model/coherence.h"
#include "sim/model/general.h"
#include "sim/run/blocks.h"
#include "sim/run/path.h"

#define INLINE static inline __attribute__((always_inline))

// Four ways are searched faster one by one: a vector load would wait for the last stores to them.
INLINE uint32_t find_way(const uint64_t *tags, uint32_t count, uint64_t line) {
    if (count == 4)
        return (uint32_t)((tags[0] == line) + 2 * (tags[1] == line) + 3 * (tags[2] == line) +
                          4 * (tags[3] == line) - 1);
    return count == 8    ? find_lane(tags, 8, line, 0)
           : count == 16 ? find_lane(tags, 16, line, 0)
                         : find_lane(tags, count, line, 0);
}

INLINE uint64_t lesser(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

INLINE uint32_t oldest_way(const uint64_t *ages, uint32_t count) {
    if (count == 4)
        return lesser(lesser(4 * ages[0], 4 * ages[1] + 1),
                      lesser(4 * ages[2] + 2, 4 * ages[3] + 3)) %
               4;
    return count == 8    ? oldest_lane(ages, 8)
           : count == 16 ? oldest_lane(ages, 16)
                         : oldest_lane(ages, count);
}

static uint32_t search_find(const uint64_t *tags, uint32_t count, uint64_t line) {
    return find_way(tags, count, line);
}

static uint32_t search_oldest(const uint64_t *ages, uint32_t count) {
    return oldest_way(ages, count);
}

struct promotion {
    bool missed;
    uint64_t evicted; // an entry, or 0
};

INLINE struct promotion promote(const struct recency_cache *cache, uint32_t stride, uint64_t line) {
    uint64_t *set = recency_set(cache, line), entry = recency_entry(line);
    uint32_t found = find_lane(set, stride, entry, ENTRY_DIRTY);
    uint32_t last = found < cache->ways - 1 ? found : cache->ways - 1;
    uint64_t old = set[last], missed = -(uint64_t)(found == NO_SLOT);
    push_lanes(set, stride, last, entry | (old & ENTRY_DIRTY & ~missed));
    return (struct promotion){missed, old & missed};
}

// `out` gets what passes on to the next level.
INLINE void pass_level_with(struct core *core, enum cache_level level, struct recency_cache cache,
                            uint32_t stride, const struct passed_lines *in,
                            struct passed_lines *out) {
    struct tallies *tallies = &core->sim->sites->tallies;
    unsigned shift = core->sim->layout.line_shift[level];
    struct passed_line *next = out->items;
    uint64_t sum = 0;
    for (const struct passed_line *item = in->items, *end = item + in->count; item < end; item++) {
        uint64_t line = item->address >> shift;
        *next = *item;
        if (item->origin == PASSED_WRITEBACK) {
            uint64_t *set = recency_set(&cache, line);
            uint32_t found = find_lane(set, stride, recency_entry(line), ENTRY_DIRTY);
            if (found != NO_SLOT)
                set[found] |= ENTRY_DIRTY;
            next += found == NO_SLOT;
            continue;
        }
        struct promotion result = promote(&cache, stride, line);
        next += result.missed;
        *next = (struct passed_line){result.evicted >> ENTRY_BITS << shift, 0, PASSED_WRITEBACK};
        next += result.evicted & ENTRY_DIRTY;
        uint64_t counts = (tally_one(LEVEL_LOOKUPS) + result.missed * tally_one(LEVEL_MISSES))
                          << 8 * item->origin;
        counts += (result.evicted & ENTRY_VALID) * (tally_one(LEVEL_EVICTIONS) / ENTRY_VALID);
        counts += (result.evicted & ENTRY_DIRTY) * tally_one(LEVEL_WRITEBACKS);
        sum += counts;
        tally_add_word(tallies, item->tally, level, counts);
    }
    out->count = (size_t)(next - out->items);
    tally_unpack(sum, core->counters.count + counter_of(level, 0));
}

static void pass_level(struct core *core, enum cache_level level, const struct recency_cache *cache,
                       const struct passed_lines *in, struct passed_lines *out) {
    if (cache->stride == 8)
        pass_level_with(core, level, *cache, 8, in, out);
    else if (cache->stride == 16)
        pass_level_with(core, level, *cache, 16, in, out);
    else
        pass_level_with(core, level, *cache, cache->stride, in, out);
}

static void drain_lines(struct core *core) {
    struct passed_lines *in = &core->sim->passed_lines, past_l2, past_l3;
    if (core->plain_l2.entries) {
        pass_level(core, LEVEL_L2, &core->plain_l2, in, &past_l2);
        in = &past_l2;
    }
    if (core->process->plain_l3.entries)
        pass_level(core, LEVEL_L3, &core->process->plain_l3, in, &past_l3);
    core->sim->passed_lines.count = 0;
}

INLINE void pass_pages_with(struct core *core, struct recency_cache stlb, uint32_t stride) {
    const unsigned counter = COUNTER_TLB_MISSES + LEVEL_STLB;
    const struct passed_lines *in = &core->sim->passed_pages;
    struct tallies *tallies = &core->sim->sites->tallies;
    uint64_t sum = 0;
    for (const struct passed_line *item = in->items, *end = item + in->count; item < end; item++) {
        uint64_t missed = promote(&stlb, stride, item->address).missed;
        sum += missed;
        tally_add_word(tallies, item->tally, counter / TALLY_WORD_COUNTERS,
                       missed * tally_one(counter));
    }
    core->counters.count[counter] += sum;
}

static void drain_pages(struct core *core) {
    const struct recency_cache *stlb = &core->plain_stlb;
    if (stlb->stride == 8)
        pass_pages_with(core, *stlb, 8);
    else if (stlb->stride == 16)
        pass_pages_with(core, *stlb, 16);
    else if (stlb->entries)
        pass_pages_with(core, *stlb, stlb->stride);
    core->sim->passed_pages.count = 0;
}

static void drain(struct core *core) {
    if (core->sim->passed_lines.count)
        drain_lines(core);
    if (core->sim->passed_pages.count)
        drain_pages(core);
}

INLINE uint32_t look_in_tlb(struct core *core, enum side side, uint64_t page, uint32_t tally,
                            uint64_t now) {
    const struct cache *tlb = core->entrances[side].tlb;
    uint32_t first = set_of_line(page, tlb->sets) * tlb->stride;
    uint64_t *tags = tlb->slots.tags + first, *ages = tlb->slots.ages + first;
    uint32_t way = find_way(tags, tlb->stride, page);
    if (way == NO_SLOT) {
        way = oldest_way(ages, tlb->stride);
        tags[way] = page;
        struct passed_lines *passed = &core->sim->passed_pages;
        passed->items[passed->count++] = (struct passed_line){.address = page, .tally = tally};
        core_charge(core, tally,
                    COUNTER_TLB_MISSES + (side == SIDE_FETCH ? LEVEL_ITLB : LEVEL_DTLB));
    }
    ages[way] = now;
    return core->entrances[side].tlb_base + first + way;
}

INLINE void pass_miss(struct core *core, uint64_t address, enum origin origin, uint32_t tally,
                      struct victim victim) {
    struct sim *sim = core->sim;
    enum cache_level level = sim->layout.first_level[side_of(origin)];
    uint64_t evicted = victim.flags & LINE_VALID, dirty = (victim.flags & LINE_DIRTY) != 0;
    struct passed_line *next = sim->passed_lines.items + sim->passed_lines.count;
    next[0] = (struct passed_line){address, tally, origin};
    next[1] = (struct passed_line){victim.line << sim->layout.first_shift[side_of(origin)], 0,
                                   PASSED_WRITEBACK};
    sim->passed_lines.count += 1 + dirty;
    uint64_t *counts = core->counters.count + counter_of(level, 0);
    counts[LEVEL_MISSES + origin]++;
    counts[LEVEL_EVICTIONS] += evicted;
    counts[LEVEL_WRITEBACKS] += dirty;
    tally_add_word(&sim->sites->tallies, tally, level,
                   tally_one(LEVEL_MISSES + origin) + evicted * tally_one(LEVEL_EVICTIONS) +
                       dirty * tally_one(LEVEL_WRITEBACKS));
}

INLINE uint32_t look_in_cache(struct core *core, uint64_t address, uint64_t line,
                              enum origin origin, uint32_t tally, uint64_t now) {
    const struct cache *cache = core->entrances[side_of(origin)].cache;
    uint32_t first = set_of_line(line, cache->sets) * cache->stride;
    uint64_t *tags = cache->slots.tags + first, *ages = cache->slots.ages + first;
    uint8_t *flags = cache->slots.flags + first;
    uint8_t stored = origin == ORIGIN_WRITE ? LINE_DIRTY | LINE_OWNED : 0;
    uint32_t way = find_way(tags, cache->stride, line);
    if (way == NO_SLOT) {
        way = oldest_way(ages, cache->stride);
        pass_miss(core, address, origin, tally, (struct victim){tags[way], flags[way]});
        tags[way] = line;
        flags[way] = LINE_VALID | stored;
    } else {
        flags[way] |= stored;
    }
    ages[way] = now;
    return core->entrances[side_of(origin)].cache_base + first + way;
}

// Returns the hint that it wrote.
INLINE struct hint *look_in_line(struct core *core, uint64_t address, enum origin origin,
                                 uint32_t tally) {
    struct sim *sim = core->sim;
    enum side side = side_of(origin);
    uint64_t now = ++sim->clock, line = address >> sim->layout.first_shift[side];
    struct hint *hint = hint_of(core, side, line);
    tally &= core->tally_mask;
    hint->page = (uint16_t)look_in_tlb(core, side, address >> sim->layout.page_shift, tally, now);
    hint->line = (uint16_t)look_in_cache(core, address, line, origin, tally, now);
    if (sim->passed_lines.count >= PASSED_LIMIT)
        drain_lines(core);
    if (sim->passed_pages.count >= PASSED_LIMIT)
        drain_pages(core);
    return hint;
}

static void observe(struct core *core, uint64_t address, enum origin origin) {
    if (core->process->pages)
        pages_touch(core, address, origin);
    if (core->process->directory && origin == ORIGIN_WRITE)
        coherence_store(core, address);
    if (core->process->directory)
        coherence_fill(core, address);
}

// Looking a page up again for each of its lines changes nothing under LRU.
static void lookup(struct core *core, uint64_t address, uint32_t size, enum origin origin,
                   uint32_t tally) {
    unsigned shift = core->sim->layout.first_shift[side_of(origin)];
    if (origin != ORIGIN_FETCH && further_pieces(address, size, shift))
        general_count_split(core, address, size, origin, tally);
    for (uint32_t piece; size; address += piece, size -= piece) {
        piece = first_piece(address, size, shift);
        if (core->observed)
            observe(core, address, origin);
        struct hint *hint = look_in_line(core, address, origin, tally);
        if (core->sim->watches && watch_covers(core, address))
            *hint = (struct hint){0};
    }
}

static void run_op(struct core *core, struct op *op, const uint64_t *record) {
    uint64_t address = op_address(op, record);
    if (core->observed || op->tally & OP_UNRESOLVED ||
        further_pieces(address, op->size, core->sim->layout.first_shift[side_of(op->origin)]))
        op_run_slowly(core, op, record);
    else if (op->origin == ORIGIN_FETCH)
        look_in_line(core, address, ORIGIN_FETCH, op->tally);
    else
        look_in_line(core, address, op->origin & ORIGIN_WRITE, op->tally);
}

#define PATH_ROUTINES                                                                              \
    { {search_find, search_oldest}, lookup, run_op, drain }
