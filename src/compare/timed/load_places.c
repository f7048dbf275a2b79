#include "compare/timed/load_places.h"

#include "compare/timed/load_survey.h"
#include "profile/naming/namer.h"
#include "profile/views/view.h"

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

static void add_total(const struct survey *survey) {
    struct load_place *place = vector_push(&survey->places->list, (struct load_place){PLACE_TOTAL});
    for (uint32_t site = 0; site < survey->profile->sites.count; site++)
        add_site(survey, place, site);
    survey_measure(survey, place, NULL, 0);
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
            candidate_add(&candidates[row], &survey->counts[site]);
        } while ((site = view.next[site]));
    }
    uint32_t *groups = memory_new(survey->timed->samples.count, sizeof *groups);
    for (size_t i = 0; i < survey->timed->samples.count; i++)
        groups[i] = row_of[survey->site_of[survey->timed->samples.items[i].site]];
    survey_choose(survey, candidates, view.rows.count, groups);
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
        survey_measure(survey, place, groups, row);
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
    struct survey survey = survey_begin(profile, naming, measurement, places);
    add_total(&survey);
    add_code(&survey, VIEW_FUNCTION, PLACE_FUNCTION);
    add_code(&survey, VIEW_LINE, PLACE_LINE);
    survey_add_objects(&survey);
    survey_end(&survey);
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
    namer_finish(namer);
    vector_each (place, &places->list)
        vector_each (member, &place->members)
            for (enum timed_level level = 0; level < TIMED_LEVELS; level++)
                place->with_effect[effect][level] +=
                    member->parts[level] * counts[member->site].misses[level];
    places->effects |= 1U << effect;
    free(counts);
}
