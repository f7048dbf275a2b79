// The structs that instructions met in each object, and so the objects that hold a type.
#pragma once

#include "tries/survey.h"

// One access of an instruction that missed on an object.
struct typed_use {
    uint32_t object, whole; // in the result: the part that a chain of calls led to, and all of it
    uint64_t offset;        // in the variable or block
    uint64_t misses;
    struct field_path *path; // NULL if it has no type
};

// It starts with only its survey, and is filled when it is first needed.
struct typed_uses {
    struct layout_survey *survey;
    bool filled;
    VECTOR(struct typed_use) all; // by `whole`
};

void typed_uses_free(struct typed_uses *uses);

// The largest of the user's structs that often misses in the objects with this name, or NULL.
const struct data_type *typed_uses_main_type(struct typed_uses *uses, uint32_t name);
// Adds the objects that hold `type` to the relayout, and names them in `names`, which the caller
// frees. It fails if there are none, or if much of the type lies where its place is in doubt. With
// `only_arrays`, single structs count as such a place.
bool typed_uses_find_holders(struct typed_uses *uses, const struct data_type *type,
                             bool only_arrays, struct relayout *relayout, char **names,
                             struct error *error);

// NULL if the path does not lead through that type, which may be of another module.
const struct field_step *step_through(const struct field_path *path, const struct data_type *type);
