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
    if (slots.tags[*hinted_slot] == page) {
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
    if ((setting.origin != ORIGIN_FETCH || !setting.usual) && replaced & LINE_DIRTY)
        *next++ = (struct passed){old.tag << shift, 0, PASSED_WRITEBACK};
    __builtin_prefetch(next + 32, 1);
    core->cursors.lines = next;
    slots.flags[slot] = LINE_VALID | stored;
    return slot;
}

// Returns the hint that it wrote. The batch must have room.
INLINE struct hint *look_in_line(struct core *core, struct setting setting, struct visit visit) {
    enum side side = side_of(setting.origin);
    unsigned shift = setting.usual ? USUAL_LINE_SHIFT : core->sim->layout.first_shift[side];
    visit.tally &= core->tally_mask;
    size_t page_slot = look_in_tlb(core, setting, visit);
    uint64_t line = visit.address >> shift;
    if (setting.usual && side == SIDE_DATA)
        core_hinted_lines(core)[page_slot] |= (uint64_t)1 << line % 64;
    struct hint *hint = hint_of(core, side, line);
    hint->page = (uint32_t)page_slot;
    hint->line = (uint32_t)look_in_cache(core, setting, visit, shift);
    return hint;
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
INLINE void look_in_lines(struct core *core, struct setting setting, uint64_t address,
                          uint32_t size, uint32_t tally, bool why) {
    struct sim *sim = core->sim;
    enum origin origin = setting.origin;
    unsigned shift = setting.usual ? USUAL_LINE_SHIFT : sim->layout.first_shift[side_of(origin)];
    struct lookup asker = {.core = core, .address = address, .origin = origin, .tally = tally};
    if (why) {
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
        const struct passed *before = core->cursors.lines;
        struct hint *hint =
            look_in_line(core, setting, (struct visit){address, ++sim->clock, tally});
        if (why)
            why_visited(&asker, hint->line, address, piece, core->cursors.lines != before);
        if (!quiet && sim->watches && watch_covers(core, address))
            *hint = (struct hint){0};
    }
}

// Under --why there are no shortcuts, so the commonest case is compiled apart here.
static void lookup(struct core *core, uint64_t address, uint32_t size, enum origin origin,
                   uint32_t tally) {
    const struct layout *layout = &core->sim->layout;
    struct setting setting = {origin, origin == ORIGIN_WRITE, .usual = layout->usual};
    if (!core->why)
        look_in_lines(core, setting, address, size, tally, false);
    else if (layout->usual && origin == ORIGIN_READ)
        look_in_lines(core, (struct setting){ORIGIN_READ, .usual = true}, address, size, tally,
                      true);
    else
        look_in_lines(core, setting, address, size, tally, true);
}

#define SHORTCUT(name, ...)                                                                        \
    static bool name(struct core *core, uint64_t address, uint32_t tally, uint64_t now) {          \
        const struct setting setting = {__VA_ARGS__};                                              \
        if (batch_is_full(&core->cursors) || !quiet_has(core->quiet, address, setting.stores))     \
            return false;                                                                          \
        look_in_line(core, setting, (struct visit){address, now, tally});                          \
        return true;                                                                               \
    }
#define SHORTCUTS(name, ...)                                                                       \
    SHORTCUT(name##_read, ORIGIN_READ, false, __VA_ARGS__)                                         \
    SHORTCUT(name##_write, ORIGIN_WRITE, true, __VA_ARGS__)                                        \
    SHORTCUT(name##_fetch, ORIGIN_FETCH, false, __VA_ARGS__)                                       \
    SHORTCUT(name##_modify, ORIGIN_READ, true, __VA_ARGS__)                                        \
    static shortcut *const name[] = {name##_read, name##_write, name##_fetch, name##_modify};

SHORTCUTS(on_any_machine, .usual = false)
SHORTCUTS(on_usual_machine, .usual = true)

static shortcut *choose_shortcut(const struct layout *layout, enum shortcut_kind kind) {
    return (layout->usual ? on_usual_machine : on_any_machine)[kind];
}

#define PATH_ROUTINES                                                                              \
    { {search_find, search_oldest}, lookup, choose_shortcut, pass_lines, pass_pages }
