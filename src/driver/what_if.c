// Each effect's parameters are fixed here, before anything is measured: a search would fit
// anything.
#include "driver/what_if.h"

#include "counters/measurement/json_fields.h"

#include <string.h>

const char *effect_name(enum effect effect) {
    static const char *const names[] = {"prefetch",   "replacement", "placement",
                                        "huge-pages", "zero-page",   "l3-share"};
    return names[effect];
}

const char *effect_title(enum effect effect) {
    static const char *const titles[] = {"prefetching", "the replacement policy", "page placement",
                                         "huge pages",  "the zero page",          "a shared L3"};
    return titles[effect];
}

const char *effect_story(enum effect effect) {
    static const char *const stories[] = {
        "prefetching, which turns misses into hits and adds fills of its own",
        "the CPU's replacement policy, which is not true LRU",
        "the physical placement of pages, which changes conflicts below L1",
        "huge pages, which widen the TLB's reach",
        "the zero page, which backs all memory that was never written",
        "other guests and processes, which leave this one a smaller share of L3",
    };
    return stories[effect];
}

static enum policy tree_or_bits(uint32_t ways) {
    return number_is_power_of_two(ways) ? POLICY_PLRU : POLICY_NRU;
}

static void use_real_policies(struct machine *machine) {
    for (enum cache_level level = 0; level < CACHE_LEVELS; level++) {
        struct machine_cache *cache = &machine->caches[level];
        cache->policy = level < LEVEL_L2 ? tree_or_bits(machine_cache_ways(cache)) : POLICY_SRRIP;
    }
    for (enum tlb_level level = 0; level < TLB_LEVELS; level++)
        machine->tlbs[level].policy = tree_or_bits(machine_tlb_ways(&machine->tlbs[level]));
}

static struct machine with_effect(struct machine machine, enum effect effect, uint64_t usable_l3) {
    struct machine_cache *l3 = &machine.caches[LEVEL_L3];
    if (effect == EFFECT_L3_SHARE && usable_l3 && usable_l3 < l3->size)
        l3->size = usable_l3 - usable_l3 % ((uint64_t)machine_cache_ways(l3) * l3->line);
    if (effect == EFFECT_PREFETCH)
        machine.caches[LEVEL_L1D].prefetch = machine.caches[LEVEL_L2].prefetch = PREFETCH_STREAM;
    if (effect == EFFECT_REPLACEMENT)
        use_real_policies(&machine);
    if (effect == EFFECT_HUGE_PAGES)
        machine.page = 2 << 20;
    machine.random_placement |= effect == EFFECT_PLACEMENT;
    machine.zero_page |= effect == EFFECT_ZERO_PAGE;
    return machine;
}

void what_if_request(struct what_if *what_if, unsigned effects,
                     struct simulation_request *request) {
    what_if->requested = 0;
    request->others = what_if->machines;
    request->other_count = 0;
    for (enum effect effect = 0; effect < EFFECT_COUNT; effect++) {
        struct machine machine = with_effect(request->machine, effect, what_if->usable_l3);
        struct error ignored;
        if (!((effects & ~what_if->tried) >> effect & 1) ||
            machine_equal(&machine, &request->machine) || !machine_validate(&machine, &ignored))
            continue;
        what_if->requested |= 1U << effect;
        what_if->machines[request->other_count++] = machine;
    }
}

const struct sim_result *what_if_result(const struct what_if *what_if,
                                        const struct simulation *simulation, enum effect effect) {
    unsigned before = what_if->requested & ((1U << effect) - 1);
    return what_if->requested >> effect & 1
               ? simulators_result(simulation->simulators, 1 + (size_t)__builtin_popcount(before))
               : NULL;
}

void what_if_collect(struct what_if *what_if, const struct simulation *simulation) {
    for (enum effect effect = 0; effect < EFFECT_COUNT; effect++)
        if (what_if->requested >> effect & 1)
            what_if->totals[effect] = what_if_result(what_if, simulation, effect)->totals;
    what_if->tried |= what_if->requested;
}

void what_if_save(const struct what_if *what_if, json_t *result) {
    if (!what_if->tried)
        return;
    json_t *effects = json_object();
    for (enum effect effect = 0; effect < EFFECT_COUNT; effect++) {
        if (!(what_if->tried >> effect & 1))
            continue;
        json_t *totals = json_object();
        for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
            if (what_if->totals[effect].count[metric])
                field_set_count(totals, metric_name(metric),
                                (double)what_if->totals[effect].count[metric]);
        json_object_set_new(effects, effect_name(effect), totals);
    }
    json_object_set_new(result, "what_if", effects);
}

void what_if_load(struct what_if *what_if, const json_t *result) {
    what_if->tried = 0;
    for (enum effect effect = 0; effect < EFFECT_COUNT; effect++) {
        const json_t *totals =
            json_object_get(json_object_get(result, "what_if"), effect_name(effect));
        what_if->tried |= (unsigned)json_is_object(totals) << effect;
        for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
            what_if->totals[effect].count[metric] = field_count(totals, metric_name(metric));
    }
}
