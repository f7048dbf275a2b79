// The names that a user may have meant.
#pragma once

#include "base/error.h"
#include "base/vector.h"

struct name_list {
    VECTOR(const char *) all; // borrowed; of equally near ones, the first is shown
};

// Appends the nearest few to the error's message, frees the list, and is false.
bool nearest_add_to_error(struct name_list *names, const char *wanted, struct error *error);
