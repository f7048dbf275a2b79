#include "sim/back/pass.h"

// Whatever is not a fill or dirty data. Returns the queue's new end.
OUTLINE struct request *take_rare(struct level *level, struct pass *pass, struct request *next,
                                  const struct request *request) {
    struct demand *demand = &pass->demand;
    demand->accounts.tally = request->tally;
    demand->origin = request->origin;
    demand->next = next;
    if (request->kind < REQUEST_INVALIDATE)
        level_receive(level, demand, request->kind, request->address, 0, ANY_LEVEL);
    else if (request->origin == level->name)
        level_control(level, demand, request->kind, request->address >> level->shift);
    else if (request->origin > level->name)
        *demand->next++ = *request;
    return demand->next;
}

// Under LRU it works on copies of its own, which no store to a set can change.
INLINE void pass_few(struct level *given, struct pass *pass, struct requests requests,
                     struct tally_column *column, struct level_form form) {
    struct level copy, *level = form.cache.ranked ? (copy = *given, &copy) : given;
    struct demand demand = pass->demand;
    demand.accounts.observed = NULL;
    uint64_t total = 0, *words = column ? column->words.items : NULL;
    for (const struct request *request = requests.start; request < requests.end; request++) {
        uint32_t tally = demand.accounts.tally = request->tally;
        uint64_t counts = 0;
        demand.origin = request->origin;
        if (__builtin_expect(request->kind == REQUEST_FILL, 1))
            counts = level_serve(level, &demand, REQUEST_FILL, request->address, 0, form).counts;
        else if (request->kind == REQUEST_DIRTY_VICTIM || request->kind == REQUEST_WRITE_BACK)
            take_write_back(level, &demand, request->address, 0, form);
        else if (request->kind == REQUEST_PREFETCH)
            counts =
                level_serve(level, &demand, REQUEST_PREFETCH, request->address, 0, form).counts;
        else if (request->kind != REQUEST_CLEAN_VICTIM) {
            pass->demand.now = demand.now;
            demand.next = take_rare(given, pass, demand.next, request);
            demand.now = pass->demand.now;
        }
        total += counts;
        if (counts && column && packed_is_full(words[tally] += counts))
            tally_spill(column, tally, 0);
        if (!form.bare && request->ends_lookup && level_has_prefetches(level))
            level_prefetch(level, &demand, NULL, NULL, form);
        if (!form.bare && !form.last)
            demand.next[-1].ends_lookup |= request->ends_lookup;
    }
    pass->demand.next = demand.next;
    pass->demand.now = demand.now;
    charge(&(struct accounts){.totals = demand.accounts.totals}, GROUP_LEVEL + level->name, total);
}

// Most lookups in the many sets of L3 repeat the last one in their set, which changes nothing. The
// host's caches hold few of the other sets, so those are asked for early.
INLINE struct request *keep_for_last_level(struct level *level, struct requests requests,
                                           struct request *kept, struct level_form form) {
    struct cache cache = level->cache;
    // Twice the line, plus one once it has been looked up often enough.
    uint64_t *latest = level->latest_lines;
    bool repeats_matter = !form.bare && (level->prefetcher || level->classifier);
    unsigned shift = level->shift;
    for (const struct request *request = requests.start; request < requests.end; request++) {
        uint64_t line = request->address >> shift, *last = &latest[set_of_line(line, cache.sets)];
        bool fills = request->kind <= REQUEST_PREFETCH;
        if (!repeats_matter && *last == 2 * line + 1 && fills)
            continue;
        if (!repeats_matter && request->kind != REQUEST_DIRTY_VICTIM &&
            request->kind != REQUEST_WRITE_BACK)
            *last = !fills ? 0 : 2 * line + (form.cache.ranked || (line && *last == 2 * line));
        struct set set = cache_set(&cache, line, form.cache);
        __builtin_prefetch(set.header, 1);
        __builtin_prefetch(set.tags, 1);
        __builtin_prefetch(set.tags + 8, 1);
        if (!form.bare && level->classifier)
            __builtin_prefetch(history_word(&level->classifier->history, line), 1);
        *kept++ = *request;
    }
    return kept;
}

INLINE void pass_as(struct level *level, struct pass *pass, struct requests requests,
                    struct level_form form) {
    const struct accounts *accounts = &pass->demand.accounts;
    struct tally_column *column = NULL;
    if (accounts->tallies && accounts->totals) {
        column = &accounts->tallies->columns[GROUP_LEVEL + level->name];
        vector_reach(&column->words, pass->tally_count);
    }
    if (form.last && !level->latest_lines)
        level->latest_lines = memory_new(level->cache.sets, sizeof *level->latest_lines);
    while (requests.start < requests.end) {
        struct request kept[REQUESTS_AT_ONCE];
        ptrdiff_t left = requests.end - requests.start;
        struct requests few = {
            requests.start, requests.start + (left < REQUESTS_AT_ONCE ? left : REQUESTS_AT_ONCE)};
        requests.start = few.end;
        if (form.last)
            few = (struct requests){kept, keep_for_last_level(level, few, kept, form)};
        pass_few(level, pass, few, column, form);
    }
}

#define PASS(name, ...)                                                                            \
    static void name(struct level *level, struct pass *pass, struct requests requests) {           \
        pass_as(level, pass, requests, (struct level_form){__VA_ARGS__});                          \
    }
#define PASSES(name, ...)                                                                          \
    WITH_VECTORS PASS(name##_l2, __VA_ARGS__, .queued = true) WITH_VECTORS PASS(                   \
        name##_l3, __VA_ARGS__, .queued = true, .last = true)

PASS(pass_any, .queued = false)
PASSES(narrow, {.narrow = true})
PASSES(lru, {.ranked = true, .narrow = true})
PASSES(bare_lru, {.ranked = true, .narrow = true}, .bare = true)

level_pass *pass_for_level(const struct machine *machine, enum cache_level level, bool vectors,
                           bool classifies) {
    struct level_form form = level_form_of(machine, level);
    bool last = level == LEVEL_L3;
    if (!vectors || !form.queued || !form.cache.narrow)
        return pass_any;
    if (!form.cache.ranked)
        return last ? narrow_l3 : narrow_l2;
    if (classifies || !form.bare || machine->caches[LEVEL_L3].prefetch != PREFETCH_NONE)
        return last ? lru_l3 : lru_l2;
    return last ? bare_lru_l3 : bare_lru_l2;
}

INLINE void pass_pages_as(struct cache *tlb, struct pass *pass, struct requests pages,
                          struct cache_form form) {
    struct cache known = *tlb;
    while (pages.end-- > pages.start) {
        struct page_lookup found = cache_access(form.ranked ? &known : tlb, pages.end->address,
                                                form.ranked ? 0 : ++pass->demand.now, form);
        if (!form.ranked && pass->log)
            lookup_log_tlb(pass->log, LEVEL_STLB, pages.end->address, found);
        if (!found.missed)
            continue;
        pass->demand.accounts.tally = pages.end->tally;
        charge(&pass->demand.accounts, GROUP_STLB, PACKED_ONE(STLB_MISSES));
    }
}

static void pass_any_pages(struct cache *tlb, struct pass *pass, struct requests pages) {
    pass_pages_as(tlb, pass, pages, ANY_CACHE);
}

WITH_VECTORS static void pass_lru_pages(struct cache *tlb, struct pass *pass,
                                        struct requests pages) {
    if (tlb->ways <= LANES)
        pass_pages_as(tlb, pass, pages, (struct cache_form){.ranked = true, .narrow = true});
    else
        pass_pages_as(tlb, pass, pages, (struct cache_form){.ranked = true});
}

tlb_pass *pass_for_tlb(const struct machine *machine, bool vectors) {
    return vectors && shape_form(shape_of_tlb(machine, LEVEL_STLB), false).ranked ? pass_lru_pages
                                                                                  : pass_any_pages;
}
