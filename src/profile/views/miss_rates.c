#include "profile/views/miss_rates.h"

#include <math.h>

const char *const access_time_titles[ACCESS_PATHS] = {
    "Average memory access time", "The same for instructions", "Translating an address adds"};

static double ratio(uint64_t part, uint64_t whole) {
    return whole ? (double)part / (double)whole : NAN;
}

static uint64_t total_of(const struct profile *profile, enum cache_level level,
                         enum cache_metric which) {
    return level < CACHE_LEVELS ? profile->totals.of[METRIC_CACHE(level, which)] : 0;
}

struct miss_rates cache_miss_rates(const struct profile *profile, enum cache_level level) {
    enum cache_level data = machine_first_data_level(&profile->machine);
    enum cache_level fetch = machine_first_fetch_level(&profile->machine);
    uint64_t accesses = total_of(profile, level, CACHE_ACCESSES);
    uint64_t misses = total_of(profile, level, CACHE_MISSES);
    uint64_t first = total_of(profile, data, CACHE_READS) + total_of(profile, data, CACHE_WRITES) +
                     total_of(profile, fetch, CACHE_ACCESSES) -
                     total_of(profile, fetch, CACHE_READS) - total_of(profile, fetch, CACHE_WRITES);
    return (struct miss_rates){accesses - misses, ratio(misses, accesses),
                               ratio(misses, level < LEVEL_L2 ? accesses : first)};
}

static void add_step(struct access_time *time, const char *name, uint32_t latency, uint64_t misses,
                     uint64_t accesses) {
    time->steps[time->count++] = (struct access_step){
        name, (double)latency / LATENCY_UNIT, accesses ? fmin(1, ratio(misses, accesses)) : 0};
}

static uint64_t misses_below(const struct profile *profile, enum cache_level level) {
    return total_of(profile, level, CACHE_MISSES) - total_of(profile, level, CACHE_VICTIM_HITS);
}

static uint64_t awaited_accesses(const struct profile *profile, enum cache_level level) {
    const struct machine *machine = &profile->machine;
    uint64_t all = total_of(profile, level, CACHE_ACCESSES), awaited = 0;
    if (level == machine_first_data_level(machine))
        return all;
    if (level == machine_first_fetch_level(machine))
        awaited =
            all - total_of(profile, level, CACHE_READS) - total_of(profile, level, CACHE_WRITES);
    for (enum cache_level above = 0; above < level; above++)
        awaited += machine_level_below(machine, above) == level ? misses_below(profile, above) : 0;
    return awaited;
}

// These two return the accesses of the path's first level.
static uint64_t add_caches(struct access_time *time, const struct profile *profile,
                           enum cache_level first) {
    const struct machine *machine = &profile->machine;
    for (enum cache_level level = first; level < CACHE_LEVELS;
         level = machine_level_below(machine, level))
        add_step(time, cache_level_names[level], machine->caches[level].latency,
                 misses_below(profile, level), awaited_accesses(profile, level));
    add_step(time, "memory", machine->memory_latency, 0, 0);
    return total_of(profile, first, CACHE_ACCESSES);
}

static uint64_t add_tlbs(struct access_time *time, const struct profile *profile) {
    const struct machine *machine = &profile->machine;
    uint64_t accesses = 0;
    for (enum tlb_level level = LEVEL_DTLB; level < TLB_LEVELS; level++) {
        const uint64_t *total = profile->totals.of + METRIC_TLB(level, 0);
        if (machine->tlbs[level].entries)
            add_step(time, tlb_level_names[level], machine->tlbs[level].latency, total[TLB_MISSES],
                     total[TLB_ACCESSES]);
        accesses = accesses ?: total[TLB_ACCESSES];
    }
    add_step(time, "walk", machine->walk_latency, 0, 0);
    return accesses;
}

bool access_time_of(const struct profile *profile, enum access_path path,
                    struct access_time *time) {
    const struct machine *machine = &profile->machine;
    *time = (struct access_time){0};
    // The formula lets no misses overlap, and would only contradict an estimate of time.
    if (profile->has[METRIC_TIME] || (path == PATH_FETCH && !machine_has_cache(machine, LEVEL_L1I)))
        return false;
    uint64_t accesses =
        path == PATH_TRANSLATION
            ? add_tlbs(time, profile)
            : add_caches(time, profile,
                         path == PATH_FETCH ? LEVEL_L1I : machine_first_data_level(machine));
    bool has_latency = false;
    for (size_t i = time->count; i--;) {
        time->cycles = time->steps[i].latency + time->steps[i].miss_rate * time->cycles;
        has_latency |= time->steps[i].latency > 0;
    }
    return accesses && has_latency;
}
