// The same run on machines that each add one effect of real hardware to the model.
#pragma once

#include "compare/simulate.h"
#include "counters/meanings.h"

#include <jansson.h>

enum {
    ALL_EFFECTS = (1 << EFFECT_COUNT) - 1
};

// All zeroes has tried nothing.
struct what_if {
    unsigned tried; // a bit for each effect
    struct metrics totals[EFFECT_COUNT];
    struct machine machines[EFFECT_COUNT]; // for the request
};

// Such as "prefetch".
const char *effect_name(enum effect effect);
// For a sentence: by itself, and with what it does to a count.
const char *effect_title(enum effect effect);
const char *effect_story(enum effect effect);

// Adds a machine to the request for each of these effects that its own machine lacks.
void what_if_request(struct what_if *what_if, unsigned effects, struct simulation_request *request);
// Takes the totals from the simulation that the request produced.
void what_if_collect(struct what_if *what_if, const struct simulation *simulation);

// Sets and reads a result file's "what_if".
void what_if_save(const struct what_if *what_if, json_t *result);
void what_if_load(struct what_if *what_if, const json_t *result);
