// Fills, stores, write-backs and inclusion. docs/model.md states the rules in words.
#include "sim/model/hierarchy.h"

#include "sim/model/coherence.h"
#include "sim/model/level.h"
#include "sim/model/prefetch.h"
#include "sim/why/why.h"

enum request {
    REQUEST_FILL,     // a demand for the line
    REQUEST_STORE,    // a demand that brings data
    REQUEST_PREFETCH, // a fill that is no demand
};

struct reply {
    uint32_t slot;
    bool dirty; // an exclusive level gave up a dirty line, which the asker must now look after
};

static struct reply serve(struct lookup *lookup, enum cache_level level, uint64_t address,
                          uint32_t size, enum request request);
static uint32_t install(struct lookup *lookup, enum cache_level level, uint64_t line, bool dirty);

void lookup_charge(struct lookup *lookup, unsigned counter) {
    if (lookup->needs_object)
        why_find_object(lookup);
    core_charge(lookup->core, lookup->tally, counter);
}

void lookup_charge_miss(struct lookup *lookup, unsigned counter) {
    const struct sim *sim = lookup->core->sim;
    lookup_charge(lookup, counter);
    if (sim->observed_counters >> counter & 1 && lookup->core->tally_mask) {
        struct stream_site site = site_place(sites_of_tally(sim->sites, lookup->tally));
        sim->options.observer->miss(sim->options.observer, &site);
    }
}

static bool has_inclusion(const struct sim *sim, enum cache_level level, enum inclusion inclusion) {
    return level >= LEVEL_L2 && level < CACHE_LEVELS &&
           sim->machine.caches[level].inclusion == inclusion;
}

static bool send_below(struct lookup *lookup, enum cache_level from, uint64_t address,
                       uint32_t size, enum request request) {
    const struct layout *layout = &lookup->core->sim->layout;
    enum cache_level level = layout->below[from];
    bool dirty = false;
    for (uint32_t piece; size && level < CACHE_LEVELS; address += piece, size -= piece) {
        piece = first_piece(address, size, layout->line_shift[level]);
        if (request != REQUEST_PREFETCH)
            lookup_charge(lookup, counter_of(level, LEVEL_LOOKUPS + lookup->origin));
        dirty |= serve(lookup, level, address, piece, request).dirty;
    }
    return dirty;
}

static bool fill_from_below(struct lookup *lookup, enum cache_level level, uint64_t line,
                            enum request request) {
    unsigned shift = lookup->core->sim->layout.line_shift[level];
    return send_below(lookup, level, line << shift, 1U << shift, request);
}

static void pass_write_back(struct core *core, enum cache_level from, uint64_t address,
                            uint32_t size) {
    const struct sim *sim = core->sim;
    enum cache_level level = sim->layout.below[from];
    for (uint32_t piece; size && level < CACHE_LEVELS; address += piece, size -= piece) {
        unsigned shift = sim->layout.line_shift[level];
        piece = first_piece(address, size, shift);
        if (sim->machine.caches[level].write_through ||
            !level_make_dirty(core, level, address >> shift))
            pass_write_back(core, level, address, piece);
    }
}

void hierarchy_write_back(struct lookup *lookup, enum cache_level level, uint64_t line) {
    unsigned shift = lookup->core->sim->layout.line_shift[level];
    lookup_charge(lookup, counter_of(level, LEVEL_WRITEBACKS));
    pass_write_back(lookup->core, level, line << shift, 1U << shift);
}

// The cores whose caches lie above this level.
static size_t cores_above(struct lookup *lookup, enum cache_level level, struct core ***cores) {
    struct process *process = lookup->core->process;
    *cores = level == LEVEL_L3 ? process->cores.items : &lookup->core;
    return level == LEVEL_L3 ? process->cores.count : 1;
}

static bool held_above(struct lookup *lookup, enum cache_level level, uint64_t line) {
    struct core **cores;
    for (size_t i = cores_above(lookup, level, &cores); i--;)
        for (enum cache_level above = 0; above < level; above++)
            if (cores[i]->caches[above] && cache_find(cores[i]->caches[above], line) != NO_SLOT)
                return true;
    return false;
}

// Returns whether any copy was dirty.
static bool remove_above(struct lookup *lookup, enum cache_level level, uint64_t line) {
    struct core **cores;
    bool dirty = false;
    for (size_t i = cores_above(lookup, level, &cores); i--;)
        for (enum cache_level above = 0; above < level; above++)
            if (cores[i]->caches[above])
                dirty |= level_remove(cores[i], above, line, REMOVAL_INCLUSION);
    return dirty;
}

static void evict(struct lookup *lookup, enum cache_level level, struct victim victim) {
    const struct sim *sim = lookup->core->sim;
    enum cache_level below = sim->layout.below[level];
    bool dirty = victim.flags & LINE_DIRTY;
    lookup_charge(lookup, counter_of(level, LEVEL_EVICTIONS));
    if (has_inclusion(sim, level, INCLUSION_INCLUSIVE))
        dirty |= remove_above(lookup, level, victim.line);
    if (has_inclusion(sim, below, INCLUSION_EXCLUSIVE) && !held_above(lookup, below, victim.line))
        install(lookup, below, victim.line, false);
    if (dirty)
        hierarchy_write_back(lookup, level, victim.line);
}

static uint32_t install(struct lookup *lookup, enum cache_level level, uint64_t line, bool dirty) {
    struct core *core = lookup->core;
    struct sim *sim = core->sim;
    struct victim victim;
    uint32_t slot = cache_fill(core->caches[level], line, ++sim->clock, &victim);
    if (core->process->directory && level < LEVEL_L3)
        coherence_fill(core, line << sim->layout.line_shift[level]);
    if (core->why && level == LEVEL_L1D)
        why_replaced(lookup, slot, !lookup->prefetching);
    if (victim.flags)
        evict(lookup, level, victim);
    if (dirty && (level == LEVEL_L1I || sim->machine.caches[level].write_through))
        hierarchy_write_back(lookup, level, line);
    else if (dirty)
        core->caches[level]->slots.flags[slot] |= LINE_DIRTY;
    return slot;
}

static void alert_prefetcher(struct lookup *lookup, enum cache_level level, uint64_t line) {
    if (lookup->core->prefetchers[level]) {
        prefetcher_alert(lookup->core->prefetchers[level], line);
        lookup->prefetch_due = true;
    }
}

static void note_demand(struct lookup *lookup, enum cache_level level, uint64_t line, uint32_t slot,
                        bool allocates) {
    uint8_t *flags = lookup->core->caches[level]->slots.flags;
    if (slot == NO_SLOT) {
        lookup_charge_miss(lookup, counter_of(level, LEVEL_MISSES + lookup->origin));
        alert_prefetcher(lookup, level, line);
    } else if (flags[slot] & LINE_PREFETCHED) {
        flags[slot] &= (uint8_t)~LINE_PREFETCHED;
        alert_prefetcher(lookup, level, line);
    }
    if (lookup->core->why)
        why_demand(lookup, level, line, slot == NO_SLOT, allocates);
}

static struct reply serve_from_exclusive(struct lookup *lookup, enum cache_level level,
                                         uint64_t line, bool hit, enum request request) {
    return (struct reply){NO_SLOT, hit ? level_remove(lookup->core, level, line, REMOVAL_INCLUSION)
                                       : fill_from_below(lookup, level, line, request)};
}

// The bytes lie in one line of this level.
static struct reply serve(struct lookup *lookup, enum cache_level level, uint64_t address,
                          uint32_t size, enum request request) {
    struct sim *sim = lookup->core->sim;
    struct cache *cache = lookup->core->caches[level];
    const struct machine_cache *rules = &sim->machine.caches[level];
    bool exclusive = has_inclusion(sim, level, INCLUSION_EXCLUSIVE);
    bool store = request == REQUEST_STORE, allocates = !store || rules->allocate;
    uint64_t line = address >> sim->layout.line_shift[level];
    uint32_t slot = cache_find(cache, line);
    if (request != REQUEST_PREFETCH)
        note_demand(lookup, level, line, slot, allocates);
    if (exclusive && !store)
        return serve_from_exclusive(lookup, level, line, slot != NO_SLOT, request);

    if (slot != NO_SLOT) {
        cache_touch(cache, slot, ++sim->clock);
    } else if (allocates && !exclusive) {
        bool dirty = fill_from_below(lookup, level, line, store ? REQUEST_FILL : request);
        slot = install(lookup, level, line, dirty);
        if (request == REQUEST_PREFETCH)
            lookup_charge(lookup, COUNTER_PREFETCHES + level);
    }
    if (store && (slot == NO_SLOT || rules->write_through))
        send_below(lookup, level, address, size, REQUEST_STORE);
    else if (store)
        cache->slots.flags[slot] |= LINE_DIRTY | LINE_OWNED;
    return (struct reply){slot, false};
}

void hierarchy_prefetch(struct lookup *lookup, enum cache_level level, uint64_t line) {
    struct cache *cache = lookup->core->caches[level];
    if (cache_find(cache, line) != NO_SLOT ||
        (has_inclusion(lookup->core->sim, level, INCLUSION_EXCLUSIVE) &&
         held_above(lookup, level, line)))
        return;
    bool dirty = fill_from_below(lookup, level, line, REQUEST_PREFETCH);
    uint32_t slot = install(lookup, level, line, dirty);
    cache->slots.flags[slot] |= LINE_PREFETCHED;
    lookup_charge(lookup, COUNTER_PREFETCHES + level);
}

// Prefetchers wait until the demand is over, so that no line is in flight while they evict.
static void run_prefetchers(struct lookup *lookup) {
    lookup->prefetching = true;
    for (enum cache_level level = 0; level < CACHE_LEVELS; level++)
        if (lookup->core->prefetchers[level])
            prefetcher_run(lookup->core->prefetchers[level], lookup);
    lookup->prefetch_due = lookup->prefetching = false;
}

uint32_t hierarchy_demand(struct lookup *lookup, uint64_t virtual, uint64_t physical,
                          uint32_t size) {
    struct core *core = lookup->core;
    const struct layout *layout = &core->sim->layout;
    enum cache_level first = layout->first_level[side_of(lookup->origin)];
    bool store = lookup->origin == ORIGIN_WRITE;
    if (store && core->process->directory)
        coherence_store(core, physical);
    uint32_t slot = serve(lookup, first, physical, size, store ? REQUEST_STORE : REQUEST_FILL).slot;
    if (core->why && first == LEVEL_L1D && slot != NO_SLOT && lookup->origin != ORIGIN_FETCH)
        why_used(lookup, slot, virtual, size);
    if (lookup->prefetch_due)
        run_prefetchers(lookup);
    uint64_t line = physical >> layout->line_shift[first];
    return slot != NO_SLOT && core->caches[first]->slots.tags[slot] == line ? slot : NO_SLOT;
}
