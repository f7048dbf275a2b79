// The fields of a struct that a run accessed most.
#pragma once

#include "tries/survey.h"

struct hot_fields {
    char *list;         // with commas, in an order that leaves no holes; the caller frees it
    bool has_gaps;      // they do not lie together now
    bool leaves_others; // some field is not among them
};

// False if there are none, or if the type's fields cannot move.
bool hot_fields_find(struct hot_fields *hot, struct layout_survey *survey,
                     const struct data_type *type);
