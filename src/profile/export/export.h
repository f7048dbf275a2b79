// A profile in the formats that other programs read. docs/formats.md describes them.
#pragma once

#include "profile/views/view.h"

#include <stdio.h>

void export_csv(FILE *out, const struct view *view, size_t row_limit);
// For KCachegrind and callgrind_annotate: every quantity, by instruction, with calls.
void export_callgrind(FILE *out, const struct profile *profile, const char *command);
// For flame graphs: a line for each call stack.
void export_folded(FILE *out, const struct profile *profile, unsigned quantity);
// For the Firefox Profiler.
void export_gecko(FILE *out, const struct profile *profile, unsigned quantity, const char *command);
