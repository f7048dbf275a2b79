// The difference between two simulations, as text.
#pragma once

#include "profile/views/diff.h"

#include <stdio.h>

void print_diff_totals(FILE *out, const struct profile *old, const struct profile *new,
                       enum metric sorted_by);
void print_diff_rows(FILE *out, const struct diff *diff, const char *key, enum metric metric,
                     size_t row_limit);
// Says whether the gate fails.
bool print_gate(FILE *out, const struct gate *gate);
