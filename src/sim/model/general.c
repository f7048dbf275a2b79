#include "sim/model/general.h"

#include "sim/memory/pages.h"
#include "sim/memory/watch.h"
#include "sim/model/hierarchy.h"
#include "sim/model/level.h"
#include "sim/why/why.h"

enum {
    SMALL_PAGE = 4096
};

// A bijection on page numbers, so that no two pages share a frame.
static uint64_t place_randomly(const struct sim *sim, uint64_t address) {
    unsigned shift = sim->layout.page_shift, bits = 64 - shift;
    uint64_t mask = UINT64_MAX >> shift, seed = sim->machine.seed;
    uint64_t frame = ((address >> shift) + number_random(&seed)) & mask;
    frame = (frame ^ frame >> bits / 2) * 0xbf58476d1ce4e5b9 & mask;
    frame = (frame ^ frame >> bits / 2) * 0x94d049bb133111eb & mask;
    return (frame ^ frame >> bits / 2) << shift | (address & (sim->machine.page - 1));
}

static uint64_t physical_address(const struct sim *sim, uint64_t address, bool on_zero_page) {
    if (on_zero_page)
        address |= -(uint64_t)SMALL_PAGE;
    return sim->machine.random_placement ? place_randomly(sim, address) : address;
}

// Returns the page's slot, after a fill if it missed.
static uint32_t look_in_tlb(struct lookup *lookup, enum tlb_level level, uint64_t page) {
    struct core *core = lookup->core;
    struct cache *tlb = core->tlbs[level];
    uint32_t slot = tlb ? cache_find(tlb, page) : NO_SLOT;
    if (slot != NO_SLOT) {
        cache_touch(tlb, slot, ++core->sim->clock);
        return slot;
    }
    if (level != LEVEL_STLB)
        look_in_tlb(lookup, LEVEL_STLB, page);
    if (!tlb)
        return NO_SLOT;
    struct victim victim;
    lookup_charge_miss(lookup, COUNTER_TLB_MISSES + level);
    return cache_fill(tlb, page, ++core->sim->clock, &victim);
}

static bool can_hint(const struct core *core, const struct entrance *entrance, uint32_t slot) {
    return slot != NO_SLOT && entrance->cache_sets.base && entrance->tlb_sets.base &&
           core->sim->layout.first_slots <= MOST_HINTED_SLOTS &&
           cache_touch_is_plain(entrance->cache) && cache_touch_is_plain(entrance->tlb) &&
           !(entrance->cache->slots.flags[slot] & LINE_PREFETCHED);
}

static void look_in_caches(struct lookup *lookup, uint64_t address, uint32_t size,
                           uint32_t page_slot) {
    struct core *core = lookup->core;
    const struct sim *sim = core->sim;
    enum side side = side_of(lookup->origin);
    const struct entrance *entrance = &core->entrances[side];
    bool on_zero_page = core->process->pages && pages_touch(core, address, lookup->origin) &&
                        sim->machine.zero_page;
    if (!entrance->cache)
        return;
    uint32_t slot =
        hierarchy_demand(lookup, address, physical_address(sim, address, on_zero_page), size);
    if (!can_hint(core, entrance, slot) || on_zero_page ||
        (sim->watches && watch_covers(core, address)) ||
        (core->why && !why_prepare_hint(core, side, slot)))
        return;
    uint64_t line = address >> sim->layout.first_shift[side];
    entrance->cache->slots.keys[slot] = line;
    entrance->tlb->slots.keys[page_slot] = address >> sim->layout.page_shift;
    struct hint *hint = hint_of(core, side, line);
    *hint = (struct hint){(uint32_t)(entrance->cache_sets.base + slot),
                          (uint32_t)(entrance->tlb_sets.base + page_slot)};
    core->hints.of_page[page_hint_index(side, address >> sim->layout.page_shift)] = hint->page;
}

void general_count_split(struct core *core, uint64_t address, uint32_t size, enum origin origin,
                         uint32_t tally) {
    const struct layout *layout = &core->sim->layout;
    unsigned lookups = counter_of(layout->first_level[SIDE_DATA], LEVEL_LOOKUPS + origin);
    core_charge(core, tally, COUNTER_SPLITS);
    for (uint32_t left = further_pieces(address, size, layout->first_shift[SIDE_DATA]); left;
         left--)
        core_charge(core, tally, lookups);
    for (uint32_t left = further_pieces(address, size, layout->page_shift); left; left--)
        core_charge(core, tally, COUNTER_FURTHER_DATA_PAGES);
}

static struct lookup lookup_begin(struct core *core, uint64_t address, enum origin origin,
                                  uint32_t tally) {
    return (struct lookup){.core = core,
                           .address = address,
                           .origin = origin,
                           .tally = tally,
                           .needs_object = core->why};
}

void general_lookup(struct core *core, uint64_t address, uint32_t size, enum origin origin,
                    uint32_t tally) {
    const struct sim *sim = core->sim;
    struct lookup lookup = lookup_begin(core, address, origin, tally);
    unsigned shift = sim->layout.first_shift[side_of(origin)];
    if (origin != ORIGIN_FETCH && further_pieces(address, size, shift)) {
        if (lookup.needs_object)
            why_find_object(&lookup);
        general_count_split(core, address, size, origin, lookup.tally);
    }
    uint32_t page_slot = NO_SLOT;
    for (uint32_t piece; size; address += piece, size -= piece) {
        piece = first_piece(address, size, shift);
        if (address == lookup.address || !(address & (sim->machine.page - 1)))
            page_slot = look_in_tlb(&lookup, origin == ORIGIN_FETCH ? LEVEL_ITLB : LEVEL_DTLB,
                                    address >> sim->layout.page_shift);
        look_in_caches(&lookup, address, piece, page_slot);
    }
}

static void control_line(struct lookup *lookup, enum cache_level level, uint64_t line, bool clean) {
    if (!clean)
        vector_each (core, &lookup->core->process->cores)
            level_remove(*core, level, line, REMOVAL_FLUSH);
    else if (level_clean(lookup->core, level, line))
        hierarchy_write_back(lookup, level, line);
}

static void control_range(struct lookup *lookup, enum cache_level level, uint32_t size,
                          bool clean) {
    const struct sim *sim = lookup->core->sim;
    unsigned shift = sim->layout.line_shift[level];
    uint64_t address = lookup->address;
    for (uint32_t piece; size; address += piece, size -= piece) {
        piece = first_piece(address, size, shift);
        bool on_zero_page = sim->machine.zero_page && pages_is_zero(lookup->core->process, address);
        control_line(lookup, level, physical_address(sim, address, on_zero_page) >> shift, clean);
    }
}

static void control_all(struct lookup *lookup, enum cache_level level, bool clean) {
    vector_each (core, &lookup->core->process->cores) {
        struct line_list held = level_lines(*core, level);
        vector_each (line, &held.lines)
            control_line(lookup, level, *line, clean);
        vector_free(&held.lines);
    }
}

void general_control(struct core *core, const struct access *access, uint32_t tally) {
    struct lookup lookup = lookup_begin(core, access->address, ORIGIN_WRITE, tally);
    bool clean = access->kind == ACCESS_CLEAN || access->kind == ACCESS_CLEAN_ALL;
    for (enum cache_level level = 0; level < CACHE_LEVELS; level++) {
        if (!machine_has_cache(&core->sim->machine, level))
            continue;
        if (access->kind == ACCESS_CLEAN_ALL || access->kind == ACCESS_DISCARD_ALL)
            control_all(&lookup, level, clean);
        else
            control_range(&lookup, level, access->size, clean);
    }
}
