// Data objects as places. The model knows each instruction's misses by object, but its loads only
// in all, so those are divided as the instruction's samples are.
#include "compare/timed/load_survey.h"
#include "profile/naming/layout.h"

#include <math.h>

// An instruction is left out of every object if more of its samples than this have none.
static const double most_unplaced = 0.1;

struct site_samples {
    uint32_t all, unplaced;
};

// What one instruction did to one object.
struct object_use {
    uint32_t site, object, samples;
    struct load_counts counts;
};

struct division {
    const struct survey *survey;
    uint32_t *objects; // for each sample; the number of objects stands for none
    struct site_samples *sites;
    VECTOR(struct object_use) parts;
    struct map part_index; // plus one
};

static uint32_t site_of_sample(const struct survey *survey, size_t sample) {
    return survey->site_of[survey->timed->samples.items[sample].site];
}

static void place_samples(struct division *division, const struct data_layout *layout) {
    const struct survey *survey = division->survey;
    uint32_t none = (uint32_t)survey->profile->objects.count;
    for (size_t i = 0; i < survey->timed->samples.count; i++) {
        uint32_t site = site_of_sample(survey, i);
        uint32_t object = data_layout_find(
            layout,
            (struct measured_access){site, .address = survey->timed->samples.items[i].address});
        division->objects[i] = object == NO_OBJECT ? none : object;
        division->sites[site].all++;
        division->sites[site].unplaced += object == NO_OBJECT;
    }
    for (size_t i = 0; i < survey->timed->samples.count; i++) {
        uint32_t site = site_of_sample(survey, i);
        if (division->sites[site].unplaced > most_unplaced * division->sites[site].all ||
            !(survey->counts[site].loads > 0) ||
            profile_site_is_in_loader(survey->profile, &survey->profile->sites.items[site]))
            division->objects[i] = none;
    }
}

static void find_parts(struct division *division) {
    const struct survey *survey = division->survey;
    for (size_t i = 0; i < survey->timed->samples.count; i++) {
        struct object_use sampled = {site_of_sample(survey, i), .object = division->objects[i]};
        uint64_t key = profile_use_key(sampled.site, sampled.object);
        if (sampled.object == survey->profile->objects.count)
            continue;
        if (!map_get(&division->part_index, key)) {
            vector_push(&division->parts, sampled);
            map_set(&division->part_index, key, division->parts.count);
        }
        struct object_use *part =
            vector_reach(&division->parts, map_get(&division->part_index, key) - 1);
        part->samples++;
        part->counts.loads += survey->counts[part->site].loads / division->sites[part->site].all;
    }
    vector_each (use, &survey->profile->uses) {
        uint64_t index = map_get(&division->part_index, profile_use_key(use->site, use->object));
        for (enum timed_level level = 0; index && level < TIMED_LEVELS; level++)
            vector_reach(&division->parts, index - 1)->counts.misses[level] += (double)tally_get(
                &survey->profile->tallies, use->tally, timed_levels[level].metric);
    }
}

// Gives the variance of the part's loads.
static double add_part(const struct division *division, const struct object_use *part,
                       struct load_place *place) {
    const struct load_counts *whole = &division->survey->counts[part->site];
    double samples = division->sites[part->site].all, share = part->samples / samples;
    struct place_member *member =
        vector_push(&place->members, (struct place_member){.site = part->site});
    place->simulated.loads += part->counts.loads;
    for (enum timed_level level = 0; level < TIMED_LEVELS; level++) {
        double misses = fmin(part->counts.misses[level], whole->misses[level]);
        place->simulated.misses[level] += misses;
        member->parts[level] =
            (float)(whole->misses[level] > 0 ? misses / whole->misses[level] : share);
    }
    return whole->loads * whole->loads * share * (1 - share) / samples;
}

static void add_object(const struct division *division, uint32_t object) {
    const struct survey *survey = division->survey;
    struct load_place *place = vector_push(
        &survey->places->list,
        (struct load_place){PLACE_DATA,
                            .name = string_copy(profile_name(
                                survey->profile, survey->profile->objects.items[object].name))});
    double variance = 0;
    vector_each (part, &division->parts)
        if (part->object == object)
            variance += add_part(division, part, place);
    place->loads_error = 1.96 * sqrt(variance) / place->simulated.loads;
    survey_measure(survey, place, division->objects, object);
}

void survey_add_objects(const struct survey *survey) {
    const struct profile *profile = survey->profile;
    struct data_layout *layout = survey->timed->fixed_addresses ? data_layout_new(profile) : NULL;
    if (!layout)
        return;
    struct division division = {survey,
                                memory_new(survey->timed->samples.count, sizeof *division.objects),
                                .sites = memory_new(profile->sites.count, sizeof *division.sites)};
    place_samples(&division, layout);
    find_parts(&division);
    struct candidate *candidates = memory_new(profile->objects.count + 1, sizeof *candidates);
    vector_each (part, &division.parts)
        candidate_add(&candidates[part->object], &part->counts);
    survey_choose(survey, candidates, profile->objects.count, division.objects);
    for (uint32_t object = 0; object < profile->objects.count; object++)
        if (candidates[object].chosen)
            add_object(&division, object);
    free(candidates);
    free(division.objects);
    free(division.sites);
    vector_free(&division.parts);
    map_free(&division.part_index);
    data_layout_delete(layout);
}
