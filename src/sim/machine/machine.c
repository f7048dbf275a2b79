// The generic machine, the order of levels, and what makes a machine impossible.
#include "sim/machine/machine.h"

#include <inttypes.h>
#include <string.h>

const char *const cache_level_names[CACHE_LEVELS] = {"l1i", "l1d", "l2", "l3"};
const char *const tlb_level_names[TLB_LEVELS] = {"itlb", "dtlb", "stlb"};

struct machine machine_generic(void) {
    return (struct machine){
        .name = "generic",
        .caches = {{.size = 32 << 10, .ways = 8, .line = 64, .allocate = true},
                   {.size = 32 << 10, .ways = 8, .line = 64, .allocate = true},
                   {.size = 1 << 20, .ways = 16, .line = 64, .allocate = true},
                   {.size = 32 << 20, .ways = 16, .line = 64, .allocate = true}},
        .tlbs = {{.entries = 64, .ways = 4},
                 {.entries = 64, .ways = 4},
                 {.entries = 1536, .ways = 12}},
        .page = 4096,
        .quantum = MACHINE_DEFAULT_QUANTUM,
    };
}

enum cache_level machine_level_below(const struct machine *machine, enum cache_level level) {
    if (level < LEVEL_L2 && machine_has_cache(machine, LEVEL_L2))
        return LEVEL_L2;
    return level < LEVEL_L3 && machine_has_cache(machine, LEVEL_L3) ? LEVEL_L3 : CACHE_LEVELS;
}

static enum cache_level level_or_below(const struct machine *machine, enum cache_level level) {
    return machine_has_cache(machine, level) ? level : machine_level_below(machine, level);
}

enum cache_level machine_first_data_level(const struct machine *machine) {
    return level_or_below(machine, LEVEL_L1D);
}

enum cache_level machine_first_fetch_level(const struct machine *machine) {
    return level_or_below(machine, machine->unified ? LEVEL_L1D : LEVEL_L1I);
}

enum cache_level machine_last_level(const struct machine *machine) {
    for (enum cache_level level = LEVEL_L3; level >= LEVEL_L1D; level--)
        if (machine_has_cache(machine, level))
            return level;
    return CACHE_LEVELS;
}

static bool check_policy(enum policy policy, uint32_t ways, struct error *error) {
    if (policy == POLICY_PLRU && !number_is_power_of_two(ways))
        return error_set(error, "plru needs a power of two of ways, not %u; nru takes any number",
                         ways);
    return true;
}

static bool check_cache(const struct machine_cache *cache, struct error *error) {
    if (!number_is_power_of_two(cache->line) || cache->line < MACHINE_MIN_LINE ||
        cache->line > MACHINE_MAX_LINE)
        return error_set(error, "the line must be a power of two from %d to %d bytes, not %u",
                         MACHINE_MIN_LINE, MACHINE_MAX_LINE, cache->line);
    if (cache->size / cache->line > MACHINE_MAX_LINES)
        return error_set(error, "a size of %s is past the limit, which is %s with %u-byte lines",
                         number_format_size(cache->size).text,
                         number_format_size((uint64_t)MACHINE_MAX_LINES * cache->line).text,
                         cache->line);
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
        if (machine_has_cache(machine, level) && !(check_cache(&machine->caches[level], error) &&
                                                   check_inclusion(machine, level, error)))
            return error_prefix(error, "%s", cache_level_names[level]);
    for (enum tlb_level level = 0; level < TLB_LEVELS; level++)
        if (machine->tlbs[level].entries && !check_tlb(&machine->tlbs[level], error))
            return error_prefix(error, "%s", tlb_level_names[level]);
    if (machine_first_data_level(machine) == CACHE_LEVELS)
        return error_set(error, "l1d: no cache is left for data; give l1d, l2 or l3 a size");
    if (!number_is_power_of_two(machine->page) || machine->page < 4096 || machine->page > 1 << 30)
        return error_set(error,
                         "memory.page: must be a power of two from 4K to 1G, such as 4K or 2M, "
                         "not %s",
                         number_format_size(machine->page).text);
    return true;
}

bool machine_same_tlbs(const struct machine *a, const struct machine *b) {
    return a->page == b->page && a->seed == b->seed &&
           memcmp(a->tlbs, b->tlbs, sizeof a->tlbs) == 0;
}
