// Imports the output of `perf stat`, from any machine and locale, as it was saved or pasted.
#pragma once

#include "counters/measurement/measurement.h"

enum {
    PERF_STAT_MOST_BYTES = 64 << 20
};

// `name` is for messages. `*command` becomes what perf ran, or NULL if the text does not say. The
// caller frees it and the measurement, even after a failure.
bool perf_stat_parse(const char *text, size_t size, const char *name,
                     struct measurement *measurement, char **command, struct error *error);
