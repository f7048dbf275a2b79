// What `accuracy` found, as text, JSON, CSV and a plot. docs/sampling.md has the formats.
#pragma once

#include "accuracy/pitfalls.h"
#include "accuracy/program.h"
#include "accuracy/rates.h"
#include "cli/options/figures.h"

void print_rates(FILE *out, const struct rates *rates);
// Under one heading, which comes with the first.
void print_demonstration(FILE *out, const struct demonstration *shown, bool first);
void print_program_study(FILE *out, const struct program_request *request,
                         const struct program_study *study);

// Each sets its keys in a result.
void rates_save(const struct rates *rates, json_t *result);
void demonstration_save(const struct demonstration *shown, json_t *result);
void program_study_save(const struct program_request *request, const struct program_study *study,
                        json_t *result);
// The "accuracy" list of a result, for deliver_csv.
void accuracy_write_csv(FILE *out, const void *result);

// As deliver_plot.
bool rates_deliver_plot(const struct rates *rates, const struct figure_options *options);
bool program_study_deliver_plot(const struct program_request *request,
                                const struct program_study *study,
                                const struct figure_options *options);
