// The lookup of one line in a first level and its TLB. It is inline, and compiled for each
// front_form. In all but FORM_ANY, compiled blocks may do the core of it themselves (each miss.c).
#pragma once

#include "sim/front/coherence.h"
#include "sim/front/snooping.h"
#include "sim/front/way_predictor.h"

struct lookup {
    struct demand demand;
    size_t page_slot;
    bool page_missed;
};

INLINE struct level_form first_level_form(enum front_form form) {
    return (struct level_form){
        {.aged = form != FORM_ANY}, .queued = form != FORM_ANY, .bare = form == FORM_BARE};
}

// Returns what to count. The page shares its age with the line, which level_serve is about to take.
INLINE uint64_t look_in_tlb(struct core *core, struct lookup *lookup, uint64_t address,
                            enum origin origin, enum front_form form) {
    enum side side = side_of(origin);
    const struct layout *layout = core_layout(core, form);
    bool common = form != FORM_ANY;
    uint64_t page = core_page_key(core, address, form), now = lookup->demand.now + 1;
    uint32_t *predicted = &core->predictor.of_page[side][page % PAGE_PREDICTIONS];
    struct page_lookup found = {*predicted, .missed = !common};
    if (common && core_slots(core, SLOT_TAGS, form)[*predicted] == ~page)
        core_slots(core, SLOT_AGES, form)[*predicted] = now;
    else if (common || core->tlbs[side].memory)
        found = cache_access(&core->tlbs[side], page, now, first_level_form(form).cache);
    lookup->page_slot = *predicted = (uint32_t)found.slot;
    lookup->page_missed = found.missed;
    if (layout->huge_mask && found.slot) {
        core->predictor.of_page[side][(address >> layout->page_shift) % PAGE_PREDICTIONS] =
            *predicted;
        core_slots(core, SLOT_NOTES, form)[found.slot] =
            page < layout->first_huge_page ? 0 : layout->huge_mask;
    }
    struct lookup_log *log = common ? NULL : core->front->extras.log;
    if (log)
        lookup_log_tlb(log, tlb_of_side(side), page, found);
    if (!found.missed)
        return 0;
    *--core->front->queue.open.pages.start =
        (struct request){page, .tally = lookup->demand.accounts.tally};
    if (log) // so that the STLB comes before the caches
        miss_queue_drain(&core->front->queue);
    unpredict_page(core, origin, found.slot, found.replaced, form);
    return PACKED_ONE(side == SIDE_DATA ? LEVEL_DTLB_MISSES : LEVEL_ITLB_MISSES);
}

INLINE uint64_t physical_address(const struct core *core, uint64_t address, bool zero,
                                 enum front_form form) {
    const struct layout *layout = core_layout(core, form);
    return core_place(core, layout->placement, address, zero) & layout->address_mask;
}

struct page_news {
    bool zero, watched; // the access goes to the zero page; its line must not be predicted
};

// For the functions below.
struct page_news line_lookup_touch_page(struct core *core, uint64_t address, enum origin origin,
                                        uint32_t tally);
struct demand line_lookup_prefetch_any(struct core *core, struct level *level,
                                       struct demand demand);
struct demand line_lookup_prefetch_common(struct core *core, struct level *level,
                                          struct demand demand);

// Lets the prefetchers act, and leaves the lookup's requests in the queue.
INLINE void end_lookup(struct core *core, struct level *level, struct demand *demand,
                       enum front_form form) {
    if (form == FORM_COMMON && level_has_prefetches(level))
        *demand = line_lookup_prefetch_common(core, level, *demand);
    else if (form == FORM_ANY && level && (level->below || level_has_prefetches(level)))
        *demand = line_lookup_prefetch_any(core, level, *demand);
    demand->next[-1].ends_lookup = true;
    core->front->queue.open.lines.end = demand->next;
}

INLINE bool may_predict(const struct core *core, const struct lookup *lookup, enum side side,
                        const struct outcome *outcome, enum front_form form) {
    // Where both miss, the line is seldom used again, and dropping its prediction would be a third
    // of the next miss.
    if (side == SIDE_DATA && lookup->page_missed && outcome->missed)
        return false;
    return form != FORM_ANY || (core->front->layout.predicts[side] && outcome->way != NO_WAY &&
                                !(core->why && !core->first[side]->classifier->latest_age));
}

// The bytes lie in one line.
INLINE void look_up_line(struct core *core, struct lookup *lookup, uint64_t address, uint32_t size,
                         enum origin origin, bool new_page, enum front_form form) {
    struct demand *demand = &lookup->demand;
    enum side side = side_of(origin);
    bool store = origin == ORIGIN_WRITE, common = form != FORM_ANY;
    struct why_thread *why = core_why(core, form);
    struct level *level = common ? &core->l1[side] : core->first[side];
    enum cache_level name = common ? cache_of_side(side) : level ? level->name : LEVEL_L1D;
    struct page_news page = {0};
    if (core->known_pages && !known_pages_has(core->known_pages, address, store))
        page = line_lookup_touch_page(core, address, origin, demand->accounts.tally);
    if (form == FORM_BARE)
        page = (struct page_news){0};
    uint64_t physical = physical_address(core, address, page.zero, form);
    struct lookup_log *log = common ? NULL : core->front->extras.log;
    if (log) {
        log->access.address = address;
        log->access.size = size;
    }
    if (!common || miss_queue_is_full(&core->front->queue))
        core_prepare_queue(core);
    new_page &= common || side == SIDE_DATA || core->front->layout.translates_fetches;
    uint64_t counts = new_page ? look_in_tlb(core, lookup, address, origin, form) : 0;
    bool snoops = !common && level && core->front->machine.protocol != PROTOCOL_INVALIDATE;
    if (snoops)
        snoop(core, demand, physical, store);
    if (core->process->directory && level) {
        coherence_access(core, physical, store);
        core_prepare_queue(core); // which other cores' controls may have taken
    }
    demand->next = core->front->queue.open.lines.end;
    if (level) {
        struct outcome outcome = level_serve(level, demand, store ? REQUEST_STORE : REQUEST_FILL,
                                             physical, size, first_level_form(form));
        size_t slot = outcome.way == NO_WAY ? 0 : outcome.slot;
        counts += outcome.counts;
        if (!page.watched && may_predict(core, lookup, side, &outcome, form))
            predict(core, origin, address,
                    (struct prediction){(uint32_t)slot, (uint32_t)lookup->page_slot},
                    store && (common || !level->write_through), form);
        if (why && name == LEVEL_L1D)
            why_looked_up(why, address, outcome.missed, slot, outcome.replaced);
        if (why && name == LEVEL_L1D && slot && side == SIDE_DATA)
            why_use(why, slot, address, size, origin, why->access.site_tally);
    } else {
        demand->now++;
    }
    end_lookup(core, level, demand, form);
    if (counts)
        charge(&demand->accounts, GROUP_LEVEL + name, counts);
    if (!common && core->front->observed)
        miss_queue_drain(&core->front->queue);
    if (log && snoops)
        snoop_log_states(core, physical);
    if (log)
        lookup_log_deliver(log, core->counting);
}

INLINE struct lookup lookup_begin(struct core *core, uint64_t address, enum origin origin,
                                  uint32_t tally, enum front_form form) {
    struct lookup lookup = {
        {core_accounts(core, tally), origin, core->front->clock, NULL, false}, 0, false};
    if (form != FORM_ANY)
        lookup.demand.accounts.observed = NULL;
    if (core_why(core, form))
        lookup.demand.accounts.tally = why_begin(core->why, address, origin, tally);
    return lookup;
}
