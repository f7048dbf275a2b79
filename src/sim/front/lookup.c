// One inline routine, look_up_line, is compiled twice: for any machine, and for the *common* one,
// whose first levels are LRU and write back. On that one, compiled blocks do the core of it
// themselves (x86_64/miss.c).
#include "sim/front/lookup.h"

#include "sim/front/coherence.h"
#include "sim/front/snooping.h"
#include "sim/front/way_predictor.h"
#include "sim/memory/watch.h"

struct lookup {
    struct demand demand;
    size_t page_slot;
    bool page_missed;
};

INLINE struct level_form form_of(bool common) {
    return (struct level_form){{.aged = common}, .queued = common};
}

// Returns what to count. The page shares its age with the line, which level_serve is about to take.
INLINE uint64_t look_in_tlb(struct core *core, struct lookup *lookup, uint64_t address,
                            enum origin origin, bool common) {
    enum side side = side_of(origin);
    const struct layout *layout = &core->front->layout;
    uint64_t page = core_page_key(core, address), now = lookup->demand.now + 1;
    uint32_t *predicted = &core->predictor.of_page[side][page % PAGE_PREDICTIONS];
    struct page_lookup found = {*predicted, .missed = !common};
    if (common && core_slots(core, SLOT_TAGS, true)[*predicted] == ~page)
        core_slots(core, SLOT_AGES, true)[*predicted] = now;
    else if (common || core->tlbs[side].memory)
        found = cache_access(&core->tlbs[side], page, now, form_of(common).cache);
    lookup->page_slot = *predicted = (uint32_t)found.slot;
    lookup->page_missed = found.missed;
    if (layout->huge_mask && found.slot) {
        core->predictor.of_page[side][(address >> layout->page_shift) % PAGE_PREDICTIONS] =
            *predicted;
        core_slots(core, SLOT_NOTES, common)[found.slot] =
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
    unpredict_page(core, origin, found.slot, found.replaced, common);
    return PACKED_ONE(side == SIDE_DATA ? LEVEL_DTLB_MISSES : LEVEL_ITLB_MISSES);
}

OUTLINE void drop_predictions_in_page(struct process *process, uint64_t address) {
    vector_each (core, &process->cores) {
        if (core_page_is_huge(*core, address))
            core_drop_predictions(*core);
        for (enum side side = 0; side < SIDES; side++) {
            unsigned shift = (*core)->front->layout.first_shift[side];
            uint64_t line = address / SMALL_PAGE * SMALL_PAGE >> shift;
            for (uint64_t left = SMALL_PAGE >> shift; left--;)
                (*core)->predictor.of_line[side][prediction_index(line++)].line_slot = 0;
        }
    }
}

INLINE uint64_t physical_address(const struct core *core, uint64_t address, bool zero) {
    const struct layout *layout = &core->front->layout;
    return core_place(core, layout->placement, address, zero) & layout->address_mask;
}

struct page_news {
    bool zero, watched; // the access goes to the zero page; its line must not be predicted
};

OUTLINE struct page_news touch_page(struct core *core, uint64_t address, enum origin origin,
                                    uint32_t tally) {
    struct process *process = core->process;
    bool has_zero_page = core->front->machine.zero_page, store = origin == ORIGIN_WRITE;
    struct page_touch touch = pages_touch(process->pages, address, store, core->counting);
    struct fault_observer *faults = core->front->faults;
    if (touch.faulted && faults && core->counting) {
        struct stream_site site = site_place(sites_of_tally(core->front->sites, tally));
        faults->fault(faults, core->thread, &site, address, touch.faulted);
    }
    if (touch.first && process->watches && origin != ORIGIN_FETCH)
        watch_offer(process->watches, address);
    if (touch.was_zero && !touch.zero && has_zero_page)
        drop_predictions_in_page(process, address);
    bool zero = touch.zero && has_zero_page;
    struct page_news news = {zero && origin != ORIGIN_FETCH,
                             process->watches && watch_covers(process->watches, address)};
    if (!zero && !(process->watches &&
                   watch_touched(process->watches, address / SMALL_PAGE * SMALL_PAGE, SMALL_PAGE)))
        known_pages_add(core->known_pages, address, store,
                        core_page_is_huge(core, address) ? core_page_key(core, address) : 0);
    return news;
}

static void note_prefetch(void *why, struct outcome outcome) {
    why_filled(why, outcome.slot, outcome.replaced);
}

INLINE struct demand prefetch_as(struct core *core, struct level *level, struct demand demand,
                                 bool common) {
    for (; level; level = common ? NULL : level->below)
        if (level_has_prefetches(level))
            level_prefetch(level, &demand,
                           core->why && level->name == LEVEL_L1D ? note_prefetch : NULL, core->why,
                           form_of(common));
    return demand;
}

OUTLINE struct demand prefetch_any(struct core *core, struct level *level, struct demand demand) {
    return prefetch_as(core, level, demand, false);
}

WITH_VECTORS OUTLINE struct demand prefetch_common(struct core *core, struct level *level,
                                                   struct demand demand) {
    return prefetch_as(core, level, demand, true);
}

// Lets the prefetchers act, and leaves the lookup's requests in the queue.
INLINE void end_lookup(struct core *core, struct level *level, struct demand *demand, bool common) {
    if (common && level_has_prefetches(level))
        *demand = prefetch_common(core, level, *demand);
    else if (!common && level && (level->below || level_has_prefetches(level)))
        *demand = prefetch_any(core, level, *demand);
    demand->next[-1].ends_lookup = true;
    core->front->queue.open.lines.end = demand->next;
}

INLINE bool may_predict(const struct core *core, const struct lookup *lookup, enum side side,
                        const struct outcome *outcome, bool common) {
    // Where both miss, the line is seldom used again, and dropping its prediction would be a third
    // of the next miss.
    if (side == SIDE_DATA && lookup->page_missed && outcome->missed)
        return false;
    return common || (core->front->layout.predicts[side] && outcome->way != NO_WAY &&
                      !(core->why && !core->first[side]->classifier->latest_age));
}

// The bytes lie in one line.
INLINE void look_up_line(struct core *core, struct lookup *lookup, uint64_t address, uint32_t size,
                         enum origin origin, bool new_page, bool common) {
    struct demand *demand = &lookup->demand;
    enum side side = side_of(origin);
    bool store = origin == ORIGIN_WRITE;
    struct level *level = common ? &core->l1[side] : core->first[side];
    enum cache_level name = common ? cache_of_side(side) : level ? level->name : LEVEL_L1D;
    struct page_news page = {0};
    if (core->known_pages && !known_pages_has(core->known_pages, address, store))
        page = touch_page(core, address, origin, demand->accounts.tally);
    uint64_t physical = physical_address(core, address, page.zero);
    struct lookup_log *log = common ? NULL : core->front->extras.log;
    if (log) {
        log->access.address = address;
        log->access.size = size;
    }
    core_prepare_queue(core);
    new_page &= common || side == SIDE_DATA || core->front->layout.translates_fetches;
    uint64_t counts = new_page ? look_in_tlb(core, lookup, address, origin, common) : 0;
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
                                             physical, size, form_of(common));
        size_t slot = outcome.way == NO_WAY ? 0 : outcome.slot;
        counts += outcome.counts;
        if (!page.watched && may_predict(core, lookup, side, &outcome, common))
            predict(core, origin, address,
                    (struct prediction){(uint32_t)slot, (uint32_t)lookup->page_slot},
                    store && (common || !level->write_through), common);
        if (core->why && name == LEVEL_L1D)
            why_looked_up(core->why, address, outcome.missed, slot, outcome.replaced);
        if (core->why && name == LEVEL_L1D && slot && side == SIDE_DATA)
            why_use(core->why, slot, address, size, origin, core->why->access.site_tally);
    } else {
        demand->now++;
    }
    end_lookup(core, level, demand, common);
    if (counts)
        charge(&demand->accounts, GROUP_LEVEL + name, counts);
    if (!common && core->front->observed)
        miss_queue_drain(&core->front->queue);
    if (log && snoops)
        snoop_log_states(core, physical);
    if (log)
        lookup_log_deliver(log, core->counting);
}

INLINE void count_split(const struct layout *layout, const struct accounts *accounts,
                        uint64_t address, uint32_t size, enum origin origin) {
    uint32_t lines = further_pieces(address, size, layout->first_shift[SIDE_DATA]);
    uint32_t pages = further_pieces(address, size, layout->page_shift);
    for (uint32_t done = 0; done < lines; done++)
        charge(accounts, GROUP_ACCESSES,
               PACKED_ONE(ACCESS_FURTHER_LINES + origin) + (done ? 0 : PACKED_ONE(ACCESS_SPLITS)) +
                   (done < pages ? PACKED_ONE(ACCESS_FURTHER_DATA_PAGES) : 0));
}

INLINE struct lookup lookup_begin(struct core *core, uint64_t address, enum origin origin,
                                  uint32_t tally) {
    struct lookup lookup = {
        {core_accounts(core, tally), origin, core->front->clock, NULL, false}, 0, false};
    if (core->why)
        lookup.demand.accounts.tally = why_begin(core->why, address, origin, tally);
    return lookup;
}

INLINE void look_up_access(struct core *core, uint64_t address, uint32_t size, enum origin origin,
                           uint32_t tally, bool common) {
    struct front_end *front = core->front;
    struct lookup lookup = lookup_begin(core, address, origin, tally);
    unsigned shift = front->layout.first_shift[side_of(origin)];
    if (!common && front->extras.log)
        front->extras.log->access = (struct observed_access){
            core->thread, site_place(sites_of_tally(front->sites, tally)), .origin = origin};
    bool splits = further_pieces(address, size, shift);
    if (splits && origin != ORIGIN_FETCH)
        count_split(&front->layout, &lookup.demand.accounts, address, size, origin);
    for (uint32_t piece, done = 0; done < size; done += piece) {
        piece = first_piece(address + done, size - done, shift);
        // Under LRU, looking a page up again for each of its lines changes nothing.
        if (!common || !splits || core->why ||
            !predicted_hit(core, address + done, piece, origin, tally, ++lookup.demand.now, false))
            look_up_line(core, &lookup, address + done, piece, origin,
                         common || !done || !((address + done) & (front->machine.page - 1)),
                         common);
    }
    front->clock = lookup.demand.now;
}

// An instruction hits a word once.
static void count_watch_hits(struct core *core, const struct op *op, const uint64_t *record) {
    struct watches *watches = core->process->watches;
    uint64_t words = watch_touched(watches, op_address(op, record), op->size);
    if (op->size > WATCH_WIDEST_ACCESS)
        watch_abandon(watches, words);
    if (!words || op->size > WATCH_WIDEST_ACCESS)
        return;
    for (const struct op *later = op; later->follows; later--)
        words &= ~watch_touched(watches, op_address(later - 1, record), later[-1].size);
    struct stream_site place = site_place(sites_of_tally(core->front->sites, op->tally));
    watch_hit(watches, words, &place);
}

uint64_t lookup_op(struct core *core, struct op *op, const uint64_t *record, uint64_t now) {
    struct front_end *front = core->front;
    front->clock = now;
    front->access_handlers[op->origin](core, op_address(op, record), op->size,
                                       op_tally(front->sites, op));
    if (core->process->watches && op->origin != ORIGIN_FETCH)
        count_watch_hits(core, op, record);
    return front->clock;
}

uint64_t lookup_merged_ops(struct core *core, struct op *op, const uint64_t *record, uint64_t now) {
    for (;; op += op->next_merged) {
        if (!predicted_hit(core, op_address(op, record), op->size, op->origin, op->tally, ++now,
                           core->why))
            now = lookup_op(core, op, record, now);
        if (!op->next_merged)
            return now;
    }
}

#define HANDLERS(name, origin)                                                                     \
    static void any_##name(struct core *core, uint64_t address, uint32_t size, uint32_t tally) {   \
        look_up_access(core, address, size, origin, tally, false);                                 \
    }                                                                                              \
    WITH_VECTORS static void common_##name(struct core *core, uint64_t address, uint32_t size,     \
                                           uint32_t tally) {                                       \
        look_up_access(core, address, size, origin, tally, true);                                  \
    }
HANDLERS(read, ORIGIN_READ)
HANDLERS(write, ORIGIN_WRITE)
HANDLERS(fetch, ORIGIN_FETCH)

void lookup_before_compiled(struct core *core, const struct op *op, uint64_t address, bool store) {
    (void)op; // compiled code has it in that register
    if (core->process->directory)
        coherence_access(core, address, store);
    core_prepare_queue(core);
}

INLINE uint64_t after_compiled(struct core *core, size_t slot, uint32_t tally, uint64_t counts,
                               uint64_t address, uint64_t now, enum origin origin) {
    struct miss_segment *open = &core->front->queue.open;
    struct level *level = &core->l1[side_of(origin)];
    struct outcome outcome = {0, slot, .missed = counts & PACKED_ONE(LEVEL_MISSES + origin)};
    struct demand demand = {core_accounts(core, tally), origin, now, open->lines.end, false};
    demand.accounts.observed = NULL;
    uint64_t line = address >> level->shift;
    if (core->why) {
        tally = demand.accounts.tally = why_begin(core->why, address, origin, tally);
        if (outcome.missed)
            demand.next[counts & PACKED_ONE(LEVEL_WRITEBACKS) ? -2 : -1].tally =
                demand.next[-1].tally = tally;
        if (counts >= PACKED_ONE(LEVEL_DTLB_MISSES))
            open->pages.start->tally = tally;
        classify(level, &demand, line, true, &outcome, form_of(true));
        if (origin != ORIGIN_FETCH)
            why_looked_up(core->why, address, outcome.missed, slot,
                          counts & PACKED_ONE(LEVEL_EVICTIONS));
    }
    if (level->prefetcher) {
        uint8_t *flags = (uint8_t *)core_slots(core, SLOT_FLAGS, true) + slot;
        alert_prefetcher(level, line, outcome.missed ? NULL : flags);
        end_lookup(core, level, &demand, true);
    }
    if (counts)
        charge(&demand.accounts, GROUP_LEVEL + cache_of_side(side_of(origin)), counts);
    return demand.now;
}

#define AFTER_COMPILED(name, origin)                                                               \
    WITH_VECTORS static uint64_t name(struct core *core, size_t slot, uint32_t tally,              \
                                      uint64_t counts, uint64_t address, uint64_t now) {           \
        return after_compiled(core, slot, tally, counts, address, now, origin);                    \
    }
AFTER_COMPILED(after_read, ORIGIN_READ)
AFTER_COMPILED(after_write, ORIGIN_WRITE)
AFTER_COMPILED(after_fetch, ORIGIN_FETCH)

lookup_ending *const lookup_after_compiled[] = {after_read, after_write, after_fetch};

void lookup_choose_handlers(struct front_end *front) {
    static access_handler *const handlers[][ORIGINS] = {{any_read, any_write, any_fetch},
                                                        {common_read, common_write, common_fetch}};
    const struct machine *machine = &front->machine;
    const struct layout *layout = &front->layout;
    for (enum origin origin = 0; origin < ORIGINS; origin++) {
        enum side side = side_of(origin);
        struct level_form form = level_form_of(machine, cache_of_side(side));
        struct cache_shape tlb = shape_of_tlb(machine, tlb_of_side(side));
        bool common = front->vectors && !layout->direct && layout->slot_count == COMMON_SLOTS &&
                      form.queued && form.cache.aged && shape_form(tlb, true).aged;
        front->access_handlers[origin] = handlers[common][origin];
        front->common[side] = common;
    }
}

static void control_line(struct core *core, enum cache_level level, uint64_t address, bool clean,
                         const struct accounts *accounts) {
    if (clean)
        core_control(core, REQUEST_CLEAN, level, address, accounts);
    else
        vector_each (each, &core->process->cores)
            core_control(*each, REQUEST_FLUSH, level, address, accounts);
}

void lookup_control(struct core *core, const struct access *access, uint32_t tally) {
    struct front_end *front = core->front;
    struct accounts accounts =
        lookup_begin(core, access->address, ORIGIN_WRITE, tally).demand.accounts;
    bool clean = access->kind == ACCESS_CLEAN || access->kind == ACCESS_CLEAN_ALL;
    bool all = access->kind == ACCESS_CLEAN_ALL || access->kind == ACCESS_DISCARD_ALL;
    for (enum cache_level level = 0; level < CACHE_LEVELS; level++) {
        uint32_t size = front->layout.line[level];
        for (uint32_t done = 0; size && !all && done < access->size;
             done += first_piece(access->address + done, access->size - done, number_log2(size))) {
            uint64_t address = access->address + done;
            bool zero = front->machine.zero_page && pages_is_zero(core->process->pages, address);
            control_line(core, level, physical_address(core, address, zero), clean, &accounts);
        }
        for (size_t i = 0; all && i < core->process->cores.count; i++) {
            struct line_list held = {0};
            miss_queue_drain(&front->queue);
            core_list_lines(core->process->cores.items[i], level, &held);
            vector_each (line, &held.lines)
                control_line(core, level, *line, clean, &accounts);
            vector_free(&held.lines);
        }
    }
    if (front->extras.log)
        lookup_log_deliver(front->extras.log, false);
    core_prepare_queue(core);
}
