#include "compare/load_places.h"

#include "profile/namer.h"
#include "profile/view.h"

#include <math.h>

enum {
    FEWEST_SAMPLES = 20, // of a place
    SLOW_TICKS = 60,     // a rough mark of a miss in L2, which only ranks places
};

// A place leads if it has this share of something, and is among the first few by it.
static const double least_share = 0.05;

enum ranking {
    BY_LOADS,
    BY_L1_MISSES,
    BY_L2_MISSES,
    BY_SLOW_SAMPLES, // for misses that the model lacks
    RANKINGS
};
static const unsigned leaders[RANKINGS] = {2, 2, 1, 1};

struct candidate {
    double weights[RANKINGS];
    size_t samples;
    bool barred, chosen;
};

struct survey {
    const struct profile *profile;
    const struct timed_loads *timed;
    struct load_places *places;
    uint32_t *site_of;          // the profile's, for each timed site
    struct load_counts *counts; // for each of the profile's sites
};

// The model counts a TLB's misses by instruction, and a load comes before its instruction's store.
// A second-level miss without a first-level one is the fetch's.
static struct load_counts load_counts_of(const uint64_t *metrics) {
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
    namer_delete(namer);
    survey->counts = memory_new(profile->sites.count, sizeof *survey->counts);
    for (size_t i = 0; i < profile->sites.count; i++)
        survey->counts[i] = tally_load_counts(profile, profile->sites.items[i].tally);
    for (size_t i = 0; i < timed->sites.count; i++)
        if (timed->sites.items[i].untimed)
            survey->counts[survey->site_of[i]] = (struct load_counts){0};
}

static void add_site(const struct survey *survey, struct load_place *place, uint32_t site) {
    const struct load_counts *counts = &survey->counts[site];
    if (!(counts->loads > 0))
        return;
    struct place_member *member = vector_push(&place->members, (struct place_member){.site = site});
    place->simulated.loads += counts->loads;
    for (enum timed_level level = 0; level < TIMED_LEVELS; level++) {
        member->parts[level] = 1;
        place->simulated.misses[level] += counts->misses[level];
    }
}

// `groups` has a number for each sample, or is NULL for all samples.
static void measure_place(const struct survey *survey, struct load_place *place,
                          const uint32_t *groups, uint32_t group) {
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

static void add_total(const struct survey *survey) {
    struct load_place *place = vector_push(&survey->places->list, (struct load_place){PLACE_TOTAL});
    for (uint32_t site = 0; site < survey->profile->sites.count; site++)
        add_site(survey, place, site);
    measure_place(survey, place, NULL, 0);
}

static void weigh_counts(struct candidate *candidate, const struct load_counts *counts) {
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
    for (enum ranking ranking = 0; ranking < RANKINGS; ranking++) {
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

static void add_code(const struct survey *survey, enum view_key key, enum place_kind kind) {
    const struct profile *profile = survey->profile;
    struct view view;
    view_build(&view, profile, key, METRIC_LOADS);
    // The last one is for sites that are in no row.
    struct candidate *candidates = memory_new(view.rows.count + 1, sizeof *candidates);
    uint32_t *row_of = memory_new(profile->sites.count, sizeof *row_of);
    for (size_t site = 0; site < profile->sites.count; site++)
        row_of[site] = (uint32_t)view.rows.count;
    for (uint32_t row = 0; row < view.rows.count; row++) {
        uint32_t site = view.rows.items[row].first;
        const struct profile_site *first = &profile->sites.items[site];
        candidates[row].barred =
            profile_site_is_in_loader(profile, first) || (key == VIEW_LINE && !first->file);
        do {
            row_of[site] = row;
            weigh_counts(&candidates[row], &survey->counts[site]);
        } while ((site = view.next[site]));
    }
    uint32_t *groups = memory_new(survey->timed->samples.count, sizeof *groups);
    for (size_t i = 0; i < survey->timed->samples.count; i++)
        groups[i] = row_of[survey->site_of[survey->timed->samples.items[i].site]];
    weigh_samples(survey, candidates, groups);
    choose_leaders(candidates, view.rows.count);
    for (uint32_t row = 0; row < view.rows.count; row++) {
        if (!candidates[row].chosen)
            continue;
        struct load_place *place = vector_push(
            &survey->places->list,
            (struct load_place){kind, .name = view_label(&view, &view.rows.items[row]).name});
        uint32_t site = view.rows.items[row].first;
        do
            add_site(survey, place, site);
        while ((site = view.next[site]));
        measure_place(survey, place, groups, row);
    }
    free(groups);
    free(row_of);
    free(candidates);
    view_free(&view);
}

struct load_places *load_places_new(struct profile *profile, const struct naming *naming,
                                    const struct measurement *measurement) {
    if (!measurement->timed.runs)
        return NULL;
    struct load_places *places = memory_new(1, sizeof *places);
    places->levels = load_levels_open(&measurement->timed);
    struct survey survey = {profile, &measurement->timed, .places = places};
    find_sites(&survey, profile, naming, measurement);
    add_total(&survey);
    add_code(&survey, VIEW_FUNCTION, PLACE_FUNCTION);
    add_code(&survey, VIEW_LINE, PLACE_LINE);
    free(survey.site_of);
    free(survey.counts);
    return places;
}

void load_places_delete(struct load_places *places) {
    if (!places)
        return;
    vector_each (place, &places->list) {
        free(place->name);
        vector_free(&place->members);
    }
    vector_free(&places->list);
    load_levels_close(&places->levels);
    free(places);
}

void load_places_add_effect(struct load_places *places, enum effect effect,
                            const struct sim_result *result, struct profile *profile,
                            const struct naming *naming) {
    size_t known = profile->sites.count;
    struct load_counts *counts = memory_new(known, sizeof *counts);
    struct namer *namer = namer_new(profile, naming);
    for (size_t i = 0; i < result->site_count; i++) {
        struct stream_site site;
        struct metrics metrics;
        sim_result_site(result, i, &site, &metrics);
        if (!metrics.count[METRIC_LOADS] || site.module >= result->modules.count)
            continue;
        uint32_t index =
            namer_site(namer, namer_module(namer, result->modules.items[site.module]), site.offset);
        struct load_counts more = load_counts_of(metrics.count);
        for (enum timed_level level = 0; index < known && level < TIMED_LEVELS; level++)
            counts[index].misses[level] += more.misses[level];
    }
    namer_delete(namer);
    vector_each (place, &places->list)
        vector_each (member, &place->members)
            for (enum timed_level level = 0; level < TIMED_LEVELS; level++)
                place->with_effect[effect][level] +=
                    member->parts[level] * counts[member->site].misses[level];
    places->effects |= 1U << effect;
    free(counts);
}
