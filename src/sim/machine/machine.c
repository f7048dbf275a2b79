// The generic machine, and the order of levels.
#include "sim/machine/machine.h"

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
    if (machine->data_only && !machine->unified && !machine_has_cache(machine, LEVEL_L1I))
        return CACHE_LEVELS;
    return level_or_below(machine, machine->unified ? LEVEL_L1D : LEVEL_L1I);
}

enum cache_level machine_last_level(const struct machine *machine) {
    for (enum cache_level level = LEVEL_L3; level >= LEVEL_L1D; level--)
        if (machine_has_cache(machine, level))
            return level;
    return CACHE_LEVELS;
}

bool machine_has_inclusion(const struct machine *machine, enum inclusion inclusion) {
    for (enum cache_level level = LEVEL_L2; level < CACHE_LEVELS; level++)
        if (machine_has_cache(machine, level) && machine->caches[level].inclusion == inclusion)
            return true;
    return false;
}

bool machine_has_policy(const struct machine *machine, enum policy policy) {
    bool has = false;
    for (enum cache_level level = 0; level < CACHE_LEVELS; level++)
        has |= machine_has_cache(machine, level) && machine->caches[level].policy == policy;
    for (enum tlb_level level = 0; level < TLB_LEVELS; level++)
        has |= machine->tlbs[level].entries && machine->tlbs[level].policy == policy;
    return has;
}

bool machine_has_byte_lines(const struct machine *machine) {
    for (enum cache_level level = 0; level < CACHE_LEVELS; level++)
        if (machine_has_cache(machine, level) && machine->caches[level].line == 1)
            return true;
    return false;
}

bool machine_same_tlbs(const struct machine *a, const struct machine *b) {
    return a->page == b->page && a->huge == b->huge && a->splits_huge == b->splits_huge &&
           a->seed == b->seed && a->data_only == b->data_only &&
           memcmp(a->tlbs, b->tlbs, sizeof a->tlbs) == 0;
}
