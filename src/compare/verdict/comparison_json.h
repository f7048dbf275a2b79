// The "comparison" part of a result file.
#pragma once

#include "compare/verdict/comparison.h"

#include <jansson.h>

json_t *comparison_to_json(const struct comparison *comparison);
// The caller frees `comparison` even after a failure.
bool comparison_from_json(const json_t *json, struct comparison *comparison, struct error *error);
