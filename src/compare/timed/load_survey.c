#include "compare/timed/load_survey.h"

#include "profile/naming/namer.h"

#include <math.h>

enum {
    FEWEST_SAMPLES = 20, // of a place
    SLOW_TICKS = 60,     // a rough mark of a miss in L2, which only ranks places
};

// A place leads if it has this share of something, and is among the first few by it.
static const double least_share = 0.05;
static const unsigned leaders[RANKINGS] = {2, 2, 1, 1};

// The model counts a TLB's misses by instruction, and a load comes before its instruction's store.
// A second-level miss without a first-level one is the fetch's.
struct load_counts load_counts_of(const uint64_t *metrics) {
    struct load_counts counts = {.loads = (double)metrics[METRIC_LOADS]};
    for (enum timed_level level = 0; counts.loads > 0 && level < TIMED_LEVELS; level++)
        counts.misses[level] = (double)metrics[timed_levels[level].metric];
    if (metrics[METRIC_TLB(LEVEL_DTLB, TLB_ACCESSES)])
        counts.misses[TIMED_STLB] = fmin(counts.misses[TIMED_STLB], counts.misses[TIMED_DTLB]);
    return counts;
}

static struct load_counts tally_load_counts(const struct profile *profile, uint32_t tally) {
    if (!tally_get(&profile->tallies, tally, METRIC_LOADS))
        return (struct load_counts){0};
    struct counts counts = {0};
    tally_add_to(&profile->tallies, tally, &counts);
    return load_counts_of(counts.of);
}

static void find_sites(struct survey *survey, struct profile *profile, const struct naming *naming,
                       const struct measurement *measurement) {
    const struct timed_loads *timed = survey->timed;
    struct namer *namer = namer_new(profile, naming);
    survey->site_of = memory_new(timed->sites.count, sizeof *survey->site_of);
    for (size_t i = 0; i < timed->sites.count; i++) {
        const struct timed_site *site = &timed->sites.items[i];
        survey->site_of[i] = namer_site(
            namer, namer_module(namer, measurement->modules.items[site->module]), site->offset);
    }
    namer_finish(namer);
    survey->counts = memory_new(profile->sites.count, sizeof *survey->counts);
    for (size_t i = 0; i < profile->sites.count; i++)
        survey->counts[i] = tally_load_counts(profile, profile->sites.items[i].tally);
    for (size_t i = 0; i < timed->sites.count; i++)
        if (timed->sites.items[i].untimed)
            survey->counts[survey->site_of[i]] = (struct load_counts){0};
}

struct survey survey_begin(struct profile *profile, const struct naming *naming,
                           const struct measurement *measurement, struct load_places *places) {
    struct survey survey = {profile, &measurement->timed, .places = places};
    find_sites(&survey, profile, naming, measurement);
    return survey;
}

void survey_end(struct survey *survey) {
    free(survey->site_of);
    free(survey->counts);
}

void survey_measure(const struct survey *survey, struct load_place *place, const uint32_t *groups,
                    uint32_t group) {
    struct load_set all = {0}, undisturbed = {0};
    for (size_t i = 0; i < survey->timed->samples.count; i++) {
        const struct load_sample *sample = &survey->timed->samples.items[i];
        if (groups && groups[i] != group)
            continue;
        load_set_add(&all, sample);
        place->paused += sample->after_pause;
        place->in_bursts += sample->in_burst;
        if (!sample->after_pause && !sample->in_burst)
            load_set_add(&undisturbed, sample);
    }
    place->samples = load_set_count(&all);
    place->paused /= fmax(1, (double)place->samples);
    place->in_bursts /= fmax(1, (double)place->samples);
    place->measured = miss_shares_of(&survey->places->levels, &all);
    place->undisturbed = miss_shares_of(&survey->places->levels, &undisturbed);
    load_set_free(&all);
    load_set_free(&undisturbed);
}

void candidate_add(struct candidate *candidate, const struct load_counts *counts) {
    candidate->weights[BY_LOADS] += counts->loads;
    candidate->weights[BY_L1_MISSES] += counts->misses[TIMED_L1D];
    candidate->weights[BY_L2_MISSES] += counts->misses[TIMED_L2];
}

static void weigh_samples(const struct survey *survey, struct candidate *candidates,
                          const uint32_t *groups) {
    for (size_t i = 0; i < survey->timed->samples.count; i++) {
        struct delay delay = survey->timed->samples.items[i].delays[HIERARCHY_CACHES];
        candidates[groups[i]].samples++;
        candidates[groups[i]].weights[BY_SLOW_SAMPLES] +=
            (delay.first > SLOW_TICKS) - (delay.noise > SLOW_TICKS);
    }
}

static void choose_leaders(struct candidate *candidates, size_t count) {
    for (enum ranking_key ranking = 0; ranking < RANKINGS; ranking++) {
        double total = 0, above = INFINITY;
        for (size_t i = 0; i < count; i++)
            total += candidates[i].weights[ranking];
        double least = fmax(least_share * total, FEWEST_SAMPLES);
        for (unsigned rank = 0; rank < leaders[ranking]; rank++) {
            struct candidate *best = NULL;
            for (struct candidate *next = candidates; next < candidates + count; next++) {
                double weight = next->weights[ranking];
                if (!next->barred && next->samples >= FEWEST_SAMPLES &&
                    next->weights[BY_LOADS] > 0 && weight >= least &&
                    (weight < above || !next->chosen) && (!best || weight > best->weights[ranking]))
                    best = next;
            }
            if (!best)
                break;
            best->chosen = true;
            above = best->weights[ranking];
        }
    }
}

void survey_choose(const struct survey *survey, struct candidate *candidates, size_t count,
                   const uint32_t *groups) {
    weigh_samples(survey, candidates, groups);
    choose_leaders(candidates, count);
}
