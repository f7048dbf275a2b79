// What the files that choose the places of timed loads share.
#pragma once

#include "compare/timed/load_place.h"

struct survey {
    const struct profile *profile;
    const struct timed_loads *timed;
    struct load_places *places;
    uint32_t *site_of;          // the profile's, for each timed site
    struct load_counts *counts; // for each of the profile's sites
};

struct survey survey_begin(struct profile *profile, const struct naming *naming,
                           const struct measurement *measurement, struct load_places *places);
void survey_end(struct survey *survey);

// Of one instruction.
struct load_counts load_counts_of(const uint64_t *metrics);

enum ranking_key {
    BY_LOADS,
    BY_L1_MISSES,
    BY_L2_MISSES,
    BY_SLOW_SAMPLES, // for misses that the model lacks
    RANKINGS
};

// A function, line or object that might become a place.
struct candidate {
    double weights[RANKINGS];
    size_t samples;
    bool barred, chosen;
};

void candidate_add(struct candidate *candidate, const struct load_counts *counts);

// `groups` has a candidate's index for each sample, or `count` for none; there is room for that
// one.
void survey_choose(const struct survey *survey, struct candidate *candidates, size_t count,
                   const uint32_t *groups);
// From the samples of one group, or from all if `groups` is NULL.
void survey_measure(const struct survey *survey, struct load_place *place, const uint32_t *groups,
                    uint32_t group);

// Under --why.
void survey_add_objects(const struct survey *survey);
