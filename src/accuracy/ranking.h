// Judges samples of misses by whether they put a program's functions in their true order.
#pragma once

#include "accuracy/miss_sampler.h"
#include "accuracy/share.h"

enum {
    MOST_RANKED = 5,
    LEAST_RANKED_PERCENT = 1, // of all misses
    TIE_PERCENT = 5,          // two counts that differ by less may come in either order
    ENOUGH_RIGHT = 95,        // of the PHASES
    MOST_LISTED = 10,
};

struct true_function {
    const char *name;
    double misses;
};

// What the samples are judged against.
struct truth {
    VECTOR(struct true_function) functions;
    VECTOR(uint32_t) function_of_place;
};

struct setting_outcome {
    uint64_t period;
    struct error_point point; // over the ranked functions
    unsigned right;           // phases that ranked them correctly
};

struct ranking {
    uint64_t period;
    double samples;                          // at that period
    VECTOR(struct known_share) shares;       // in the true order, then any that skid made as large
    size_t ranked;                           // the first so many
    bool right;                              // at that period
    VECTOR(struct setting_outcome) settings; // the fewest samples first
    // The first setting that is right often enough, as the next two are. NULL if there is none.
    const struct setting_outcome *enough;
};

// The sampler has ended. The names stay those of `truth`.
void ranking_judge(struct ranking *ranking, const struct miss_sampler *sampler,
                   const struct truth *truth);
void ranking_free(struct ranking *ranking);
void truth_free(struct truth *truth);
