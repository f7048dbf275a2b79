// Imports the output of `perf script`.
#pragma once

#include "counters/import/perf_script.h"

#include <stdio.h>

// Whether a text that starts like this is meant as such output.
bool perf_script_detect(const char *head);
// `name` is for messages. The caller frees `script`, even after a failure.
bool perf_script_read(FILE *file, const char *name, struct perf_script *script,
                      struct error *error);
void perf_script_free(struct perf_script *script);
