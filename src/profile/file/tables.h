// The "profile" part of a result file. Rows are strings of numbers, which for a large program are
// many times smaller, and quicker to read, than arrays of them.
#pragma once

#include "profile/profile.h"

#include <jansson.h>

// As a JSON object.
void tables_write(FILE *file, const struct profile *profile);
// Fills a new profile's tables, and checks every index in them. `json` may be NULL.
bool tables_from_json(const json_t *json, struct profile *profile, struct error *error);
