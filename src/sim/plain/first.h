// The way through the first level of a plain machine. Each path includes this once, after defining
// four operations on sets. A `count` is 4 or a multiple of 8.
//
//   find_lane(values, count, value)   the first equal lane, or `count` or more if there is none
//   oldest_lane(ages, count)          the least lane
//   replace_oldest(set, count, line, now)   gives that lane to the line
//   equal_bytes(bytes, value)         a bit for each of RECENCY_LANES bytes that is equal
#pragma once

#include "sim/memory/pages.h"
#include "sim/memory/watch.h"
#include "sim/model/coherence.h"
#include "sim/model/general.h"
#include "sim/plain/lower.h"
#include "sim/run/path.h"
#include "sim/why/visit.h"

static uint32_t search_find(const uint64_t *tags, uint32_t count, uint64_t line) {
    size_t way = BY_COUNT(find_lane, tags, count, line);
    return way < count ? (uint32_t)way : NO_SLOT;
}

static uint32_t search_oldest(const uint64_t *ages, uint32_t count) {
    return (uint32_t)BY_COUNT(oldest_lane, ages, count);
}

// What a lookup is compiled for: constants, wherever speed matters.
struct setting {
    enum origin origin;
    bool stores;
    bool usual;
};

struct visit {
    uint64_t address, now;
    uint32_t tally;
};

// On a usual machine they lie at a constant distance from the core, which saves registers.
INLINE struct slots slots_of(struct core *core, struct setting setting) {
    return setting.usual ? core_plain_slots(core, USUAL_SLOTS) : core->first;
}

INLINE struct lanes set_at(struct slots slots, size_t first) {
    return (struct lanes){slots.tags + first, slots.ages + first};
}

INLINE size_t first_slot(const struct first_sets *sets, uint64_t line, size_t stride, bool usual) {
    return sets->base + (usual ? line & sets->mask : set_of_line(line, sets->mask + 1)) * stride;
}

INLINE struct passed passed_of(struct setting setting, uint64_t address, uint32_t tally,
                               uint32_t replaced) {
    return (struct passed){address, tally,
                           setting.origin * ORIGIN_OUTCOMES + (replaced << PASSED_REPLACED_SHIFT)};
}

INLINE void drop_hints_of_page(struct core *core, uint64_t page, uint64_t *lines) {
    uint64_t first_line = page << (USUAL_PAGE_SHIFT - USUAL_LINE_SHIFT);
    for (uint64_t left = *lines; left; left &= left - 1)
        *hint_of(core, SIDE_DATA, first_line + (unsigned)__builtin_ctzll(left)) = (struct hint){0};
    *lines = 0;
}

INLINE size_t look_in_tlb(struct core *core, struct setting setting, struct visit visit) {
    enum side side = side_of(setting.origin);
    const struct first_sets *sets = &core->entrances[side].tlb_sets;
    struct slots slots = slots_of(core, setting);
    uint64_t page =
        visit.address >> (setting.usual ? USUAL_PAGE_SHIFT : core->sim->layout.page_shift);
    uint32_t stride = sets->stride;
    uint32_t *hinted_slot = &core->hints.of_page[page_hint_index(side, page)];
    bool uses_hint = side == SIDE_FETCH || stride > 4; // else a search is as quick
    if (uses_hint && slots.tags[*hinted_slot] == page) {
        slots.ages[*hinted_slot] = visit.now;
        return *hinted_slot;
    }
    size_t slot = first_slot(sets, page, stride, setting.usual);
    size_t way = BY_COUNT(find_lane, slots.tags + slot, stride, page);
    if (way < stride) {
        slot += way;
        slots.ages[slot] = visit.now;
    } else {
        *--core->cursors.pages = passed_of(setting, page, visit.tally, 0);
        __builtin_prefetch(core->cursors.pages - 32, 1);
        struct replaced_lane old =
            BY_COUNT(replace_oldest, set_at(slots, slot), stride, page, visit.now);
        slot += old.lane;
        if (setting.usual && side == SIDE_DATA)
            drop_hints_of_page(core, old.tag, &core_hinted_lines(core)[slot]);
    }
    if (uses_hint)
        *hinted_slot = (uint32_t)slot;
    return slot;
}

INLINE size_t look_in_cache(struct core *core, struct setting setting, struct visit visit,
                            unsigned shift) {
    const struct first_sets *sets = &core->entrances[side_of(setting.origin)].cache_sets;
    struct slots slots = slots_of(core, setting);
    uint64_t line = visit.address >> shift;
    uint32_t stride = sets->stride;
    size_t slot = first_slot(sets, line, stride, setting.usual);
    uint8_t stored = setting.stores ? LINE_DIRTY | LINE_OWNED : 0;
    size_t way = BY_COUNT(find_lane, slots.tags + slot, stride, line);
    if (way < stride) {
        slots.flags[slot + way] |= stored;
        slots.ages[slot + way] = visit.now;
        return slot + way;
    }
    struct replaced_lane old =
        BY_COUNT(replace_oldest, set_at(slots, slot), stride, line, visit.now);
    slot += old.lane;
    uint32_t replaced = slots.flags[slot] & (LINE_VALID | LINE_DIRTY);
    struct passed *next = core->cursors.lines;
    *next++ = passed_of(setting, visit.address, visit.tally, replaced);
    if (replaced & (setting.origin != ORIGIN_FETCH ? core->sim->layout.passed_victims
                    : setting.usual                ? 0
                                                   : LINE_DIRTY))
        *next++ = (struct passed){old.tag << shift, 0, PASSED_WRITEBACK};
    __builtin_prefetch(next + 32, 1);
    core->cursors.lines = next;
    slots.flags[slot] = LINE_VALID | stored;
    return slot;
}

struct found {
    size_t slot;
    struct passed *miss; // or NULL
};

// The batch must have room. Data that misses both the cache and the TLB gets no hint until it is
// used again. Where that is common it seldom is, and dropping the hint would be a third of the next
// miss.
INLINE struct found look_in_line(struct core *core, struct setting setting, struct visit visit) {
    enum side side = side_of(setting.origin);
    unsigned shift = setting.usual ? USUAL_LINE_SHIFT : core->sim->layout.first_shift[side];
    struct batch_cursors before = core->cursors;
    visit.tally &= core->tally_mask;
    size_t page_slot = look_in_tlb(core, setting, visit);
    bool page_missed = core->cursors.pages != before.pages;
    struct found found = {.slot = look_in_cache(core, setting, visit, shift)};
    found.miss = core->cursors.lines != before.lines ? before.lines : NULL;
    uint64_t line = visit.address >> shift;
    if (side == SIDE_DATA && page_missed && found.miss) {
        *hint_of(core, side, line) = (struct hint){0}; // another line's might name the same slot
        return found;
    }
    if (setting.usual && side == SIDE_DATA)
        core_hinted_lines(core)[page_slot] |= (uint64_t)1 << line % 64;
    *hint_of(core, side, line) = (struct hint){(uint32_t)found.slot, (uint32_t)page_slot};
    return found;
}

static void observe(struct core *core, uint64_t address, enum origin origin) {
    struct process *process = core->process;
    if (process->pages)
        pages_touch(core, address, origin);
    if (process->directory && origin == ORIGIN_WRITE)
        coherence_store(core, address);
    if (process->directory)
        coherence_fill(core, address);
    else if (!core->call_stack && !(core->sim->watches && watch_is_in_page(core, address)))
        quiet_add(process->quiet, address, origin == ORIGIN_WRITE);
}

// Looking a page up again for each of its lines changes nothing under LRU.
static void lookup(struct core *core, uint64_t address, uint32_t size, enum origin origin,
                   uint32_t tally) {
    struct sim *sim = core->sim;
    struct setting setting = {origin, origin == ORIGIN_WRITE, .usual = sim->layout.usual};
    unsigned shift = sim->layout.first_shift[side_of(origin)];
    struct lookup asker = {.core = core, .address = address, .origin = origin, .tally = tally};
    if (core->why) {
        why_find_object(&asker);
        tally = asker.tally;
    }
    if (origin != ORIGIN_FETCH && further_pieces(address, size, shift))
        general_count_split(core, address, size, origin, tally);
    for (uint32_t piece; size; address += piece, size -= piece) {
        piece = first_piece(address, size, shift);
        if (batch_is_full(&core->cursors))
            relay_pass(core);
        bool quiet = quiet_has(core->quiet, address, setting.stores);
        if (!quiet)
            observe(core, address, origin);
        struct found found =
            look_in_line(core, setting, (struct visit){address, ++sim->clock, tally});
        if (core->why)
            why_visited(&asker, found.slot, address, piece, found.miss);
        if (!quiet && sim->watches && watch_covers(core, address))
            *hint_of(core, side_of(origin), address >> shift) = (struct hint){0};
    }
}

INLINE bool can_take_shortcut(const struct core *core, struct setting setting, uint64_t address) {
    return !batch_is_full(&core->cursors) && quiet_has(core->quiet, address, setting.stores);
}

INLINE uint32_t take_plain_shortcut(struct core *core, struct setting setting, struct visit visit) {
    return (uint32_t)look_in_line(core, setting, visit).slot;
}

// On a usual machine. A quiet page has no other thread, so nothing is noted for the search for
// sharing.
INLINE uint32_t take_asking_shortcut(struct core *core, struct setting setting,
                                     struct visit visit) {
    enum side side = side_of(setting.origin);
    struct lookup asker = {core, visit.address, setting.origin, visit.tally, .needs_object = true};
    why_begin(core->sim->why, visit.address, setting.origin, visit.tally);
    find_object(&asker);
    visit.tally = asker.tally;
    struct found found = look_in_line(core, setting, visit);
    classify_visit(&asker, (struct visited){visit.address >> USUAL_LINE_SHIFT, visit.now,
                                            found.slot, side == SIDE_DATA ? LEVEL_L1D : LEVEL_L1I,
                                            found.miss, .split_l1 = true});
    return (uint32_t)found.slot;
}

#define SHORTCUT(name, take, ...)                                                                  \
    static __attribute__((flatten)) uint32_t name(struct core *core, uint64_t address,             \
                                                  uint32_t tally, uint64_t now) {                  \
        const struct setting setting = {__VA_ARGS__};                                              \
        if (!can_take_shortcut(core, setting, address))                                            \
            return 0;                                                                              \
        return take(core, setting, (struct visit){address, now, tally});                           \
    }
#define SHORTCUTS(name, take, ...)                                                                 \
    SHORTCUT(name##_read, take, ORIGIN_READ, false, __VA_ARGS__)                                   \
    SHORTCUT(name##_write, take, ORIGIN_WRITE, true, __VA_ARGS__)                                  \
    SHORTCUT(name##_fetch, take, ORIGIN_FETCH, false, __VA_ARGS__)                                 \
    SHORTCUT(name##_modify, take, ORIGIN_READ, true, __VA_ARGS__)                                  \
    static shortcut *const name[] = {name##_read, name##_write, name##_fetch, name##_modify};

SHORTCUTS(on_any_machine, take_plain_shortcut, .usual = false)
SHORTCUTS(on_usual_machine, take_plain_shortcut, .usual = true)
SHORTCUTS(asking_why, take_asking_shortcut, .usual = true)

static shortcut *choose_shortcut(const struct sim *sim, enum shortcut_kind kind) {
    if (sim->why)
        return sim->layout.usual ? asking_why[kind] : NULL;
    return (sim->layout.usual ? on_usual_machine : on_any_machine)[kind];
}

#define PATH_ROUTINES                                                                              \
    { {search_find, search_oldest}, lookup, choose_shortcut, pass_lines, pass_pages, pass_l3 }
