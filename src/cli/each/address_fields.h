// How a level splits an address into tag, set and offset.
#pragma once

#include "sim/machine/machine.h"

#include <assert.h>

struct level_geometry {
    const char *name;
    uint64_t line; // or page
    uint32_t sets, ways;
};

struct address_fields {
    uint64_t tag, set, offset;
};

// No sets if the machine lacks the level.
static inline struct level_geometry level_geometry_of(const struct machine *machine, bool is_tlb,
                                                      unsigned level) {
    if (is_tlb && machine->tlbs[level].entries) {
        uint32_t ways = machine_tlb_ways(&machine->tlbs[level]);
        return (struct level_geometry){tlb_level_names[level], machine->page,
                                       machine->tlbs[level].entries / ways, ways};
    }
    if (is_tlb || !machine_has_cache(machine, level))
        return (struct level_geometry){0};
    const struct machine_cache *cache = &machine->caches[level];
    return (struct level_geometry){cache_level_names[level], cache->line, machine_cache_sets(cache),
                                   machine_cache_ways(cache)};
}

// For an entry of a TLB that may hold a huge page.
static inline struct level_geometry level_for_page(struct level_geometry level, bool huge) {
    level.line = huge ? MACHINE_HUGE_PAGE : level.line;
    return level;
}

static inline struct address_fields address_fields_of(struct level_geometry level,
                                                      uint64_t address) {
    assert(level.line && level.sets);
    uint64_t line = address / level.line;
    return (struct address_fields){line / level.sets, line % level.sets, address % level.line};
}
