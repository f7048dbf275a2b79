// The options for plots and tables in files, and how commands deliver those.
#pragma once

#include "cli/options/command.h"
#include "plots/chart.h"
#include "profile/profile.h"

#include <jansson.h>

// --csv FILE and --plot FILE. A file that cannot be written is refused while parsing.
struct figure_options {
    const char *csv, *plot;
    bool plot_on_terminal;
};
extern const struct argp figure_argp;
extern const struct argp plot_argp; // --plot alone
extern const struct argp csv_argp;  // --csv alone

void refuse_replacing_trace(const char *trace, const struct figure_options *figures,
                            const char *result);

// Draws on `terminal` and into --plot, as the options say. Trouble is reported here, and is false
// unless it is only that gnuplot is missing.
bool deliver_chart(const struct chart *chart, const struct figure_options *options, FILE *terminal);
// The same for any plot, which it frees.
bool deliver_plot(struct plot *plot, const struct figure_options *options, FILE *terminal);
// Writes --csv, if it was given, with the same reporting.
bool deliver_csv(const struct figure_options *options, void (*write)(FILE *out, const void *source),
                 const void *source);
// Saves a result if there is a path, with the same reporting, and releases it.
bool deliver_result(json_t *result, const struct profile *profile, const char *path);

// Three CSV fields with a comma before each: value, low and high. They are empty if unknown.
void write_estimate_csv(FILE *out, struct estimate estimate);
// An object with those three, or null.
json_t *estimate_as_json(struct estimate estimate);
