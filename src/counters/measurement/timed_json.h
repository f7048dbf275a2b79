// The timed loads of a result file: "measured.timed_loads".
#pragma once

#include "base/error.h"
#include "counters/measurement/timed_loads.h"

#include <jansson.h>

json_t *timed_loads_to_json(const struct timed_loads *timed);
// The caller frees `timed`, after a failure too.
bool timed_loads_from_json(const json_t *json, size_t module_count, struct timed_loads *timed,
                           struct error *error);
