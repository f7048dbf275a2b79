// The first run, under --why, as the source of the objects that a change may concern.
#pragma once

#include "driver/simulate.h"
#include "symbols/lines.h"
#include "symbols/types/types.h"
#include "tries/relayout.h"

struct surveyed_module {
    bool opened;
    struct image *image; // these may be NULL
    struct lines *lines;
    struct types *types;
};

struct layout_survey {
    const struct sim_result *result;
    const struct profile *profile;
    uint32_t *names; // in the profile, by the result's objects; 0 for a part, or if it never missed
    VECTOR(struct surveyed_module) modules;
};

void survey_open(struct layout_survey *survey, struct simulation *simulation);
void survey_close(struct layout_survey *survey);

// By the result's numbers. It is opened when it is first needed.
struct surveyed_module survey_module(struct layout_survey *survey, uint32_t number);
// Of one of the result's objects, which must be a variable or heap blocks.
struct object_key survey_key(const struct layout_survey *survey, uint32_t index);
// The first of the result's objects with that name, or NULL.
const struct sim_object *survey_object_named(const struct layout_survey *survey, uint32_t name);
// In its module's file. False if the object is not a variable, or there is no debug data.
bool survey_variable_address(struct layout_survey *survey, const struct sim_object *object,
                             uint64_t *address);
// All zeroes if the object is not a variable in the debug data.
struct array_type survey_array_type(struct layout_survey *survey, const struct sim_object *object);
