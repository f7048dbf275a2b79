#include "sim/back/pass.h"

enum {
    REQUESTS_AT_ONCE = 127 // a bare level counts so many in a packed word without a test
};

INLINE void pass_as(struct level *level, struct pass *pass, struct requests requests,
                    struct level_form form) {
    struct demand *demand = &pass->demand;
    for (const struct request *request = requests.start; request < requests.end; request++) {
        demand->accounts.tally = request->tally;
        demand->origin = request->origin;
        if (request->kind < REQUEST_INVALIDATE)
            level_receive(level, demand, request->kind, request->address, 0, form);
        else if (request->origin == level->name)
            level_control(level, demand, request->kind, request->address >> level->shift);
        else if (request->origin > level->name)
            *demand->next++ = *request;
        if (request->ends_lookup && level->prefetcher && level->prefetcher->alerts.count)
            level_prefetch(level, demand, NULL);
        demand->next[-1].ends_lookup |= request->ends_lookup;
    }
}

#define PASS(name, how, ...)                                                                       \
    OUTLINE void name(struct level *level, struct pass *pass, struct requests requests) {          \
        how(level, pass, requests, (struct level_form){__VA_ARGS__});                              \
    }
PASS(pass_any, pass_as, .queued = false)
WITH_VECTORS PASS(pass_narrow, pass_as, {.narrow = true}, .queued = true) WITH_VECTORS
    PASS(pass_lru, pass_as, {.ranked = true, .narrow = true}, .queued = true)

    // The same, with all that it needs in copies of its own, which no store to a set can change.
    INLINE void pass_few_bare(struct level *level, struct pass *pass, struct requests requests,
                              struct tally_column *column, struct level_form form) {
    struct level known = *level;
    struct demand demand = {.next = pass->demand.next};
    uint64_t total = 0, *words = column ? column->words.items : NULL;
    for (const struct request *request = requests.start; request < requests.end; request++) {
        uint32_t tally = demand.accounts.tally = request->tally;
        demand.origin = request->origin;
        if (__builtin_expect(request->kind == REQUEST_FILL || request->kind == REQUEST_PREFETCH,
                             1)) {
            uint64_t counts =
                level_serve(&known, &demand,
                            request->kind == REQUEST_FILL ? REQUEST_FILL : REQUEST_PREFETCH,
                            request->address, 0, form)
                    .counts;
            total += counts;
            if (counts && column && packed_is_full(words[tally] += counts))
                tally_spill(column, tally, 0);
        } else if (request->kind == REQUEST_DIRTY_VICTIM || request->kind == REQUEST_WRITE_BACK) {
            take_write_back(&known, &demand, request->address, 0, form);
        } else if (request->kind != REQUEST_CLEAN_VICTIM) {
            pass->demand.next = demand.next;
            pass_lru(level, pass,
                     (struct requests){(struct request *)request, (struct request *)request + 1});
            demand.next = pass->demand.next;
        }
    }
    pass->demand.next = demand.next;
    charge(&(struct accounts){.totals = pass->demand.accounts.totals}, GROUP_LEVEL + level->name,
           total);
}

// Most lookups in the many sets of L3 find the latest line of theirs, which changes nothing. The
// host's caches hold few of the other sets, so those are asked for early.
INLINE struct request *keep_for_last_level(struct level *level, struct requests requests,
                                           struct request *kept, struct level_form form) {
    struct cache cache = level->cache;
    uint64_t *latest = level->latest_lines;
    unsigned shift = level->shift;
    for (const struct request *request = requests.start; request < requests.end; request++) {
        uint64_t line = request->address >> shift, *known = &latest[set_of_line(line, cache.sets)];
        bool fills = request->kind == REQUEST_FILL || request->kind == REQUEST_PREFETCH;
        if (fills && *known == ~line)
            continue;
        if (request->kind != REQUEST_DIRTY_VICTIM && request->kind != REQUEST_WRITE_BACK)
            *known = fills ? ~line : 0;
        struct set set = cache_set(&cache, line, form.cache);
        __builtin_prefetch(set.header, 1);
        __builtin_prefetch(set.tags, 1);
        __builtin_prefetch(set.tags + 8, 1);
        *kept++ = *request;
    }
    return kept;
}

INLINE void pass_bare(struct level *level, struct pass *pass, struct requests requests,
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
        if (accounts->stack_tally)
            pass_lru(level, pass, few);
        else if (column)
            pass_few_bare(level, pass, few, column, form);
        else
            pass_few_bare(level, pass, few, NULL, form);
    }
}

WITH_VECTORS PASS(pass_bare_lru, pass_bare, {.ranked = true, .narrow = true}, true, true,
                  false) WITH_VECTORS
    PASS(pass_last_bare_lru, pass_bare, {.ranked = true, .narrow = true}, true, true, true)

        level_pass *pass_for_level(const struct machine *machine, enum cache_level level,
                                   bool vectors, bool classifies) {
    struct level_form form = level_form_of(machine, level);
    if (!vectors || !form.queued || !form.cache.narrow)
        return pass_any;
    if (!form.cache.ranked)
        return pass_narrow;
    if (classifies || !form.bare || machine->caches[LEVEL_L3].prefetch != PREFETCH_NONE)
        return pass_lru;
    return level == LEVEL_L3 ? pass_last_bare_lru : pass_bare_lru;
}

INLINE void pass_pages_as(struct cache *tlb, struct pass *pass, struct requests pages,
                          struct cache_form form) {
    struct cache known = *tlb;
    while (pages.end-- > pages.start) {
        if (!cache_access(form.ranked ? &known : tlb, pages.end->address,
                          form.ranked ? 0 : ++pass->demand.now, form)
                 .missed)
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
