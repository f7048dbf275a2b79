// A place whose timed loads are judged, with its simulated and its measured misses.
#pragma once

#include "compare/verdict/comparison.h"
#include "counters/timing/miss_shares.h"
#include "driver/what_if.h"

struct load_counts {
    double loads, misses[TIMED_LEVELS];
};

// An instruction, and how much of its counts belongs to a place. Only data objects take parts.
struct place_member {
    uint32_t site;
    float parts[TIMED_LEVELS];
};

// Loads that cannot be timed are left out on both sides.
struct load_place {
    enum place_kind kind;
    char *name; // NULL for the total
    VECTOR(struct place_member) members;
    struct load_counts simulated;
    double loads_error; // of a data object, whose loads are estimated: as a share of them
    size_t samples;
    struct miss_shares measured;
    double paused, in_bursts;                       // shares of the samples
    struct miss_shares undisturbed;                 // without those
    double with_effect[EFFECT_COUNT][TIMED_LEVELS]; // the simulated misses
};

struct load_places {
    VECTOR(struct load_place) list; // the total, then functions, lines and data objects
    unsigned effects;               // a bit for each that `with_effect` has
    struct load_levels levels;
};
