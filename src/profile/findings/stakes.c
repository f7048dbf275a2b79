#include "profile/findings/stakes.h"

#include "base/text.h"
#include "profile/findings/writing.h"

// In percent of the run.
enum {
    HARMLESS_BELOW = 3,
    COSTLY_FROM = 10,
};

static bool reaches(const struct profile *profile, uint64_t time, unsigned percent) {
    return 100 * (double)time >= percent * (double)profile->totals.of[METRIC_TIME];
}

bool is_costly(const struct profile *profile, uint64_t misses, uint64_t waiting) {
    return waiting && misses >= FEWEST_EVENTS && reaches(profile, waiting, COSTLY_FROM);
}

bool is_negligible(const struct profile *profile, uint64_t waiting) {
    return !reaches(profile, waiting, HARMLESS_BELOW);
}

uint64_t fault_time_of(const struct profile *profile, const struct profile_object *object) {
    uint64_t time = 0;
    vector_each (use, &profile->uses)
        if (&profile->objects.items[use->object] == object)
            time += tally_get(&profile->tallies, use->tally, METRIC_TIME_FAULTS);
    return time;
}

static void write_time(FILE *out, const struct profile *profile, uint64_t time) {
    fprintf(out, "an estimated %s, %s of the run", text_duration(time).text,
            text_percent(time, profile->totals.of[METRIC_TIME]).text);
}

uint64_t write_stake(FILE *out, const struct profile *profile, struct stake stake) {
    if (!profile->has[METRIC_TIME])
        return 0;
    fputs(" Waiting for these misses takes ", out);
    write_time(out, profile, stake.waiting);
    if (stake.faults && reaches(profile, stake.faults, 1)) {
        fputs("; the data's page faults, which 2M pages cut too, take ", out);
        write_time(out, profile, stake.faults);
    }
    putc('.', out);
    return stake.waiting + stake.faults;
}

void write_harmless(FILE *out, const struct profile *profile, const struct profile_object *object) {
    fputs(" Removing them would save next to nothing.", out);
    uint64_t faults = fault_time_of(profile, object);
    if (reaches(profile, faults, HARMLESS_BELOW)) {
        fputs(" But the data's page faults, which less data or 2M pages would cut, take ", out);
        write_time(out, profile, faults);
        putc('.', out);
    }
}

// Latencies and the frequency are both in parts of LATENCY_UNIT.
static uint64_t time_of(const struct profile *profile, uint64_t events, uint64_t latency) {
    uint32_t frequency = profile->machine.timing.frequency;
    return frequency ? (uint64_t)((unsigned __int128)events * latency / frequency) : 0;
}

bool is_costly_without_overlap(const struct profile *profile, uint64_t misses, uint64_t walks) {
    const struct machine *machine = &profile->machine;
    return is_costly(profile, misses + walks,
                     time_of(profile, misses, machine->memory_latency) +
                         time_of(profile, walks, machine->walk_latency));
}

// A line from another core comes no sooner than one from the last cache.
uint64_t write_stake_of_sharing(FILE *out, const struct profile *profile, uint64_t transfers) {
    if (!profile->has[METRIC_TIME])
        return 0;
    fputs(" The estimate of time leaves out most of what sharing costs.", out);
    uint64_t latency = 0;
    for (enum cache_level level = LEVEL_L1D; level < CACHE_LEVELS; level++)
        if (machine_has_cache(&profile->machine, level))
            latency += profile->machine.caches[level].latency;
    return time_of(profile, transfers, latency);
}

// The second lookup takes at least a cycle.
uint64_t write_stake_of_splits(FILE *out, const struct profile *profile, uint64_t splits) {
    if (!profile->has[METRIC_TIME])
        return 0;
    fputs(" The estimate of time leaves out what splits cost.", out);
    return time_of(profile, splits, LATENCY_UNIT);
}
