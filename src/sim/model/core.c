#include "sim/model/core.h"

#include "sim/model/prefetch.h"
#include "sim/run/path.h"

#include <string.h>

enum {
    HOST_LINE = 64,
    UNUSED_SLOTS = 8, // slot 0, and enough more to keep the sets aligned
};

struct cache_shape cache_shape_of(const struct machine *machine, enum cache_level level) {
    const struct machine_cache *cache = &machine->caches[level];
    if (!machine_has_cache(machine, level))
        return (struct cache_shape){0};
    return (struct cache_shape){machine_cache_sets(cache), machine_cache_ways(cache), cache->policy,
                                machine->seed};
}

static struct cache_shape tlb_shape_of(const struct machine *machine, enum tlb_level level) {
    const struct machine_tlb *tlb = &machine->tlbs[level];
    if (!tlb->entries)
        return (struct cache_shape){0};
    uint32_t ways = machine_tlb_ways(tlb);
    return (struct cache_shape){tlb->entries / ways, ways, tlb->policy, machine->seed};
}

struct machine machine_with_tlbs(struct machine machine) {
    for (enum tlb_level level = LEVEL_ITLB; level <= LEVEL_DTLB; level++)
        if (!machine.tlbs[level].entries && !machine.tlbs[LEVEL_STLB].entries)
            machine.tlbs[level] =
                (struct machine_tlb){.entries = level == LEVEL_DTLB ? 1024 : 256, .ways = 4};
    return machine;
}

static enum tlb_level first_tlb(enum side side) {
    return side == SIDE_FETCH ? LEVEL_ITLB : LEVEL_DTLB;
}

static size_t room_for(struct cache_shape shape) {
    return (cache_slot_count(&shape) + UNUSED_SLOTS - 1) / UNUSED_SLOTS * UNUSED_SLOTS;
}

static bool shape_is_plain(struct cache_shape shape) {
    return shape.policy == POLICY_LRU && shape.ways <= CACHE_MAX_SCANNED_WAYS;
}

static bool level_is_plain(const struct machine *machine, enum cache_level level) {
    const struct machine_cache *cache = &machine->caches[level];
    enum cache_level below = machine_level_below(machine, level);
    return shape_is_plain(cache_shape_of(machine, level)) && !cache->write_through &&
           cache->allocate && cache->inclusion == INCLUSION_NONE &&
           cache->prefetch == PREFETCH_NONE && cache->line >= 1 << ENTRY_BITS &&
           (below == CACHE_LEVELS || machine->caches[below].line >= cache->line);
}

static bool is_plain(const struct machine *machine, const struct layout *layout) {
    bool plain = !layout->translated && layout->first_slots <= MOST_HINTED_SLOTS &&
                 layout->first_level[SIDE_DATA] < LEVEL_L2 &&
                 layout->first_level[SIDE_FETCH] < LEVEL_L2 && machine->tlbs[LEVEL_ITLB].entries &&
                 machine->tlbs[LEVEL_DTLB].entries;
    for (enum cache_level level = 0; level < CACHE_LEVELS; level++)
        plain &= !machine_has_cache(machine, level) || level_is_plain(machine, level);
    for (enum tlb_level level = 0; level < TLB_LEVELS; level++)
        plain &= shape_is_plain(tlb_shape_of(machine, level));
    return plain;
}

static bool is_usual(const struct machine *machine, const struct layout *layout) {
    bool usual = layout->plain && layout->first_slots <= USUAL_SLOTS &&
                 layout->page_shift == USUAL_PAGE_SHIFT &&
                 layout->first_level[SIDE_FETCH] == LEVEL_L1I;
    for (enum side side = 0; usual && side < SIDES; side++)
        usual = layout->first_shift[side] == USUAL_LINE_SHIFT &&
                number_is_power_of_two(cache_shape_of(machine, layout->first_level[side]).sets) &&
                number_is_power_of_two(tlb_shape_of(machine, first_tlb(side)).sets);
    return usual;
}

// True if data cannot disturb the fetch side, and a second use of a line is as good as the first.
static bool can_merge_fetches(const struct machine *machine) {
    const struct machine_cache *l1i = &machine->caches[LEVEL_L1I];
    const struct machine_tlb *itlb = &machine->tlbs[LEVEL_ITLB];
    return machine_has_cache(machine, LEVEL_L1I) && l1i->policy != POLICY_SRRIP &&
           l1i->prefetch == PREFETCH_NONE && itlb->entries && itlb->policy != POLICY_SRRIP &&
           machine->caches[LEVEL_L2].inclusion != INCLUSION_INCLUSIVE &&
           machine->caches[LEVEL_L3].inclusion != INCLUSION_INCLUSIVE && !machine->zero_page;
}

struct layout layout_of(const struct machine *machine, const struct sim_options *options) {
    struct layout layout = {
        .translated = machine->random_placement || machine->zero_page,
        .merge_fetches = can_merge_fetches(machine),
        .first_level = {machine_first_data_level(machine), machine_first_fetch_level(machine)},
        .passed_victims = LINE_DIRTY,
        .page_shift = number_log2(machine->page),
        .first_slots = UNUSED_SLOTS + room_for(cache_shape_of(machine, LEVEL_L1I)) +
                       room_for(cache_shape_of(machine, LEVEL_L1D)) +
                       room_for(tlb_shape_of(machine, LEVEL_ITLB)) +
                       room_for(tlb_shape_of(machine, LEVEL_DTLB)),
    };
    for (enum cache_level level = 0; level < CACHE_LEVELS; level++) {
        layout.below[level] = machine_level_below(machine, level);
        if (machine_has_cache(machine, level))
            layout.line_shift[level] = number_log2(machine->caches[level].line);
    }
    for (enum side side = 0; side < SIDES; side++) {
        enum cache_level level = layout.first_level[side];
        layout.first_shift[side] = level < CACHE_LEVELS ? layout.line_shift[level] : 12;
    }
    layout.merge_fetches_by_set = layout.merge_fetches && !layout.translated && !options->why;
    layout.plain = !options->observer && is_plain(machine, &layout);
    layout.usual = is_usual(machine, &layout);
    layout.first_slots = layout.usual ? USUAL_SLOTS : layout.first_slots;
    return layout;
}

static struct cache *cache_new(const struct sim *sim, struct cache_shape shape,
                               const struct slots *slots) {
    if (!shape.sets)
        return NULL;
    struct cache *cache = memory_new(1, sizeof *cache);
    cache_init(cache, &shape, &sim->path->search, slots);
    return cache;
}

static void cache_delete(struct cache *cache) {
    if (cache)
        cache_free(cache);
    free(cache);
}

static struct cache *lower_cache_new(const struct sim *sim, struct cache_shape shape,
                                     struct recency_cache *plain) {
    if (!sim->layout.plain)
        return cache_new(sim, shape, NULL);
    if (shape.sets)
        recency_init(plain, &shape);
    return NULL;
}

static struct core *allocate_core(const struct layout *layout) {
    size_t count = layout->first_slots;
    size_t bytes = sizeof(struct core) + count * (3 * sizeof(uint64_t) + 1);
    // Zeroed memory costs nothing until it is used, and aligned_alloc has none.
    char *memory = memory_new(1, bytes + HOST_LINE);
    struct core *core = (struct core *)(memory + -(uintptr_t)memory % HOST_LINE);
    core->memory = memory;
    core->first = core_plain_slots(core, count);
    memset(core->first.keys, 0xff, count * sizeof(uint64_t));
    if (!layout->plain)
        core->first.tags = memset(core->first.keys + count, 0xff, count * sizeof(uint64_t));
    return core;
}

static struct cache *first_cache_new(struct core *core, struct cache_shape shape, size_t *used) {
    const struct slots *all = &core->first;
    struct slots own = {all->tags + *used, all->ages + *used, all->flags + *used,
                        all->keys + *used};
    *used += room_for(shape);
    return cache_new(core->sim, shape, &own);
}

static struct first_sets sets_of(const struct core *core, const struct cache *cache) {
    if (!cache || cache->owns_slots)
        return (struct first_sets){0};
    return (struct first_sets){(uint64_t)(cache->slots.tags - core->first.tags), cache->sets - 1,
                               cache->stride};
}

static void open_entrance(struct core *core, enum side side) {
    enum cache_level level = core->sim->layout.first_level[side];
    struct entrance *entrance = &core->entrances[side];
    entrance->cache = level < CACHE_LEVELS ? core->caches[level] : NULL;
    entrance->tlb = core->tlbs[first_tlb(side)];
    entrance->cache_sets = sets_of(core, entrance->cache);
    entrance->tlb_sets = sets_of(core, entrance->tlb);
}

struct core *core_new(struct sim *sim, struct process *process) {
    const struct machine *machine = &sim->machine;
    struct core *core = allocate_core(&sim->layout);
    core->sim = sim;
    core->process = process;
    core->quiet = process->quiet;
    size_t used = UNUSED_SLOTS;
    for (enum cache_level level = LEVEL_L1I; level <= LEVEL_L1D; level++)
        core->caches[level] = first_cache_new(core, cache_shape_of(machine, level), &used);
    for (enum tlb_level level = LEVEL_ITLB; level <= LEVEL_DTLB; level++)
        core->tlbs[level] = first_cache_new(core, tlb_shape_of(machine, level), &used);
    core->caches[LEVEL_L2] =
        lower_cache_new(sim, cache_shape_of(machine, LEVEL_L2), &core->plain_l2);
    core->caches[LEVEL_L3] = core->process->l3;
    if (!sim->layout.plain)
        core->tlbs[LEVEL_STLB] = cache_new(sim, tlb_shape_of(machine, LEVEL_STLB), NULL);
    else if (machine->tlbs[LEVEL_STLB].entries)
        core->plain_stlb = stlb_new(tlb_shape_of(machine, LEVEL_STLB));
    for (enum cache_level level = 0; level < LEVEL_L3; level++)
        core->prefetchers[level] = prefetcher_new(machine, level);
    core->prefetchers[LEVEL_L3] = core->process->l3_prefetcher;
    for (enum side side = 0; side < SIDES; side++)
        open_entrance(core, side);
    return core;
}

void core_delete(struct core *core) {
    for (enum cache_level level = 0; level < LEVEL_L3; level++) {
        cache_delete(core->caches[level]);
        prefetcher_delete(core->prefetchers[level]);
    }
    for (enum tlb_level level = 0; level < TLB_LEVELS; level++)
        cache_delete(core->tlbs[level]);
    recency_free(&core->plain_l2);
    stlb_delete(core->plain_stlb);
    vector_free(&core->unsettled.all);
    free(core->memory);
}

void process_build(struct process *process, const struct sim *sim) {
    process->l3 = lower_cache_new(sim, cache_shape_of(&sim->machine, LEVEL_L3), &process->plain_l3);
    process->quiet = memory_new(1, sizeof *process->quiet);
    process->l3_prefetcher = prefetcher_new(&sim->machine, LEVEL_L3);
}

void process_dismantle(struct process *process) {
    free(process->quiet);
    cache_delete(process->l3);
    recency_free(&process->plain_l3);
    prefetcher_delete(process->l3_prefetcher);
}

void core_drop_hints(struct core *core) {
    memset(&core->hints, 0, sizeof core->hints);
    for (size_t slot = 0; slot < core->sim->layout.first_slots; slot++)
        core->first.flags[slot] &= (uint8_t)~LINE_OWNED;
}
