// Measurements and comparisons as text.
#pragma once

#include "cli/options/figures.h"
#include "cli/terminal/table.h"
#include "compare/verdict/comparison.h"
#include "driver/what_if.h"

#include <stdio.h>

// The rows of timed loads, and how those were measured. Prints nothing if there are none.
void print_timed_comparison(FILE *out, const struct comparison *comparison,
                            const struct measurement *measurement);
// A section for each other kind of evidence, then a count of the verdicts.
void print_comparison(FILE *out, const struct comparison *comparison);
// The same for a measurement from a file, which may have been taken on another machine.
void print_saved_comparison(FILE *out, const struct comparison *comparison);
// The misses of each level with each effect. Prints nothing if none was tried.
void print_what_if(FILE *out, const struct profile *profile, const struct what_if *what_if);

// The counted events, the time, and print_sampling.
void print_measurement(FILE *out, const struct measurement *measurement);
// The same for one from a file.
void print_saved_measurement(FILE *out, const struct measurement *measurement);
// The shares of all the timed loads, if there are any.
void print_timed_loads(FILE *out, const struct measurement *measurement);
// A sentence for each sampled event: its samples, its achieved rate and its losses.
void print_sampling(FILE *out, const struct measurement *measurement);

// As deliver_plot.
bool deliver_comparison_plot(const struct comparison *comparison,
                             const struct figure_options *options, FILE *terminal);

// Parts of print_comparison.

// The rows that hold an estimate of time against the measured one, if there are any.
void print_time_comparison(FILE *out, const struct comparison *comparison);
// Half of the width of the row's interval, as a share of its measurement.
void add_interval(struct table *table, const struct comparison_row *row);
// The row's reason, which it must have. A long one that the row above has too is not repeated.
const char *remark_below(const struct comparison_row *row, const struct comparison_row *above);
