// The "measured" part of a result file.
#pragma once

#include "counters/measurement/measurement.h"

#include <jansson.h>

json_t *measurement_to_json(const struct measurement *measurement);
// The caller frees `measurement` even after a failure.
bool measurement_from_json(const json_t *json, struct measurement *measurement,
                           struct error *error);

// Reads an object's "evidence".
bool evidence_from_json(const json_t *object, enum evidence *evidence, struct error *error);
