// What makes a machine impossible.
#include "sim/machine/machine.h"

#include <inttypes.h>

static bool check_policy(enum policy policy, uint32_t ways, struct error *error) {
    if (policy == POLICY_PLRU && !number_is_power_of_two(ways))
        return error_set(error, "plru needs a power of two of ways, not %u; nru takes any number",
                         ways);
    return true;
}

static bool check_sets(const struct machine_cache *cache, struct error *error) {
    if (cache->ways == WAYS_FULL && cache->sets && (cache->sets > 1 || !cache->size_given) &&
        cache->sets_given)
        return error_set(error, "ways=full means one set, and leaves its size open; give the size "
                                "in place of the sets, or a number of ways");
    if (!cache->sets_given || !cache->size_given || cache->ways == WAYS_FULL ||
        cache->size == (unsigned __int128)cache->sets * cache->ways * cache->line)
        return true;
    return error_set(error,
                     "the size, %s, is not sets x ways x line (%u x %u x %u); give the size or the "
                     "sets, not both",
                     number_format_size(cache->size).text, cache->sets, cache->ways, cache->line);
}

static bool check_cache(const struct machine_cache *cache, struct error *error) {
    if (!number_is_power_of_two(cache->line) || cache->line > MACHINE_MAX_LINE)
        return error_set(error, "the line must be a power of two from 1 to %d bytes, not %u",
                         MACHINE_MAX_LINE, cache->line);
    if (cache->size / cache->line > MACHINE_MAX_LINES)
        return error_set(error, "a size of %s is past the limit, which is %s with %u-byte lines",
                         number_format_size(cache->size).text,
                         number_format_size((uint64_t)MACHINE_MAX_LINES * cache->line).text,
                         cache->line);
    if (cache->victims > MACHINE_MAX_VICTIMS)
        return error_set(error, "%u victims are past the limit of %d", cache->victims,
                         MACHINE_MAX_VICTIMS);
    uint32_t ways = cache->ways == WAYS_FULL ? 1 : cache->ways;
    uint64_t set_size = (uint64_t)ways * cache->line;
    if (cache->size % set_size)
        return error_set(error,
                         "the size, %s, must be a multiple of ways x line (%u x %u = %" PRIu64
                         "); change the ways, or use a size such as %s",
                         number_format_size(cache->size).text, ways, cache->line, set_size,
                         number_format_size((cache->size / set_size + 1) * set_size).text);
    return check_policy(cache->policy, machine_cache_ways(cache), error);
}

static bool check_inclusion(const struct machine *machine, enum cache_level level,
                            struct error *error) {
    const struct machine_cache *cache = &machine->caches[level];
    if (level < LEVEL_L2 || cache->inclusion == INCLUSION_NONE)
        return true;
    for (enum cache_level above = 0; above < level; above++)
        if (machine_has_cache(machine, above) && machine->caches[above].line != cache->line)
            return error_set(error,
                             "inclusion needs equal line sizes, but its line is %u and %s's is %u",
                             cache->line, cache_level_names[above], machine->caches[above].line);
    if (cache->inclusion == INCLUSION_EXCLUSIVE &&
        (machine_first_data_level(machine) == level || machine_first_fetch_level(machine) == level))
        return error_set(error, "an exclusive level fills from the victims of the level above, so "
                                "both data and fetches need one; add it, or set inclusion=none");
    if (cache->inclusion == INCLUSION_EXCLUSIVE && machine->write_backs != WRITE_BACKS_QUIET)
        return error_set(error, "an exclusive level takes every victim, dirty or not, so it needs "
                                "memory.writebacks=quiet");
    if (machine_has_policy(machine, POLICY_OPT))
        return error_set(error, "inclusion makes a level's future depend on its own choices, so it "
                                "cannot be used with policy=opt");
    for (enum cache_level other = 0; other <= level; other++)
        if (machine_has_cache(machine, other) && machine->caches[other].victims)
            return error_set(error, "inclusion cannot be used with a victim cache, which %s has",
                             cache_level_names[other]);
    return true;
}

// A state belongs to a line of one size, which only its own core's demands bring.
static bool check_protocol(const struct machine *machine, struct error *error) {
    bool fits = machine_has_cache(machine, LEVEL_L1D);
    for (enum cache_level level = 0; level < LEVEL_L3; level++) {
        const struct machine_cache *cache = &machine->caches[level];
        fits &= !machine_has_cache(machine, level) ||
                (cache->line == machine->caches[LEVEL_L1D].line && !cache->write_through &&
                 cache->allocate && cache->prefetch == PREFETCH_NONE);
    }
    return fits || machine->protocol == PROTOCOL_INVALIDATE ||
           error_set(error, "threads.protocol: mesi and msi need an l1d, and private caches of one "
                            "line size that write back, allocate and do not prefetch; otherwise "
                            "set threads.protocol=invalidate");
}

static bool check_page(const struct machine *machine, struct error *error) {
    if (!number_is_power_of_two(machine->page) || machine->page < MACHINE_MIN_PAGE ||
        machine->page > 1 << 30)
        return error_set(error,
                         "memory.page: must be a power of two from %d to 1G, such as 4K or 2M, "
                         "not %s",
                         MACHINE_MIN_PAGE, number_format_size(machine->page).text);
    for (enum cache_level level = 0; level < CACHE_LEVELS; level++)
        if (machine_has_cache(machine, level) && machine->caches[level].line > machine->page)
            return error_set(error, "memory.page: a page of %s is smaller than %s's line of %u",
                             number_format_size(machine->page).text, cache_level_names[level],
                             machine->caches[level].line);
    return true;
}

static bool check_tlb(const struct machine_tlb *tlb, struct error *error) {
    if (tlb->entries > MACHINE_MAX_TLB_ENTRIES)
        return error_set(error, "%u entries are past the limit of %d", tlb->entries,
                         MACHINE_MAX_TLB_ENTRIES);
    if (tlb->entries % machine_tlb_ways(tlb))
        return error_set(error,
                         "the entries, %u, must be a multiple of the ways, %u; change either, or "
                         "set ways=full",
                         tlb->entries, tlb->ways);
    return check_policy(tlb->policy, machine_tlb_ways(tlb), error);
}

bool machine_validate(const struct machine *machine, struct error *error) {
    for (enum cache_level level = 0; level < CACHE_LEVELS; level++)
        if (!check_sets(&machine->caches[level], error) ||
            (machine_has_cache(machine, level) && !(check_cache(&machine->caches[level], error) &&
                                                    check_inclusion(machine, level, error))))
            return error_prefix(error, "%s", cache_level_names[level]);
    for (enum tlb_level level = 0; level < TLB_LEVELS; level++)
        if (machine->tlbs[level].entries && !check_tlb(&machine->tlbs[level], error))
            return error_prefix(error, "%s", tlb_level_names[level]);
    if (machine_first_data_level(machine) == CACHE_LEVELS)
        return error_set(error, "l1d: no cache is left for data; give l1d, l2 or l3 a size");
    return check_page(machine, error) && check_protocol(machine, error);
}
