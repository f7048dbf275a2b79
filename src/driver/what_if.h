// The same run on machines that each add one effect of real hardware to the model.
#pragma once

#include "counters/events/meanings.h"
#include "driver/simulate.h"

#include <jansson.h>

enum {
    ALL_EFFECTS = (1 << EFFECT_COUNT) - 1
};

// All zeroes has tried nothing.
struct what_if {
    unsigned tried; // a bit for each effect
    struct metrics totals[EFFECT_COUNT];
    uint64_t usable_l3; // as probed on the host; without it, l3-share is not tried
    // For the latest request
    unsigned requested;
    struct machine machines[EFFECT_COUNT];
};

// Such as "prefetch".
const char *effect_name(enum effect effect);
// For a sentence: by itself, and with what it does to a count.
const char *effect_title(enum effect effect);
const char *effect_story(enum effect effect);

// Adds a machine to the request for each of these effects that its own machine lacks, and that
// has not been tried.
void what_if_request(struct what_if *what_if, unsigned effects, struct simulation_request *request);
// These take the simulation that the request produced. The result is NULL if it was not requested.
const struct sim_result *what_if_result(const struct what_if *what_if,
                                        const struct simulation *simulation, enum effect effect);
void what_if_collect(struct what_if *what_if, const struct simulation *simulation);

// Sets and reads a result file's "what_if".
void what_if_save(const struct what_if *what_if, json_t *result);
void what_if_load(struct what_if *what_if, const json_t *result);
