// The maps of a run's arrays, as a table, CSV and a picture.
#pragma once

#include "arrays/grid.h"
#include "cli/options/figures.h"

struct map_report {
    const struct census *census;
    const char *title;
    VECTOR(struct grid) grids;
};

void map_print_table(FILE *out, const struct map_report *report);
// As deliver_csv and deliver_plot.
bool map_deliver(const struct map_report *report, const struct figure_options *options,
                 FILE *terminal);
