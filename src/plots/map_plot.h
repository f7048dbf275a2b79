// Arrays side by side, with each cell coloured by its miss rate.
#pragma once

#include "arrays/grid.h"
#include "plots/gnuplot.h"

// `metric` is the name of the misses.
void map_plot_draw(const struct grid *grids, size_t count, const char *title, const char *metric,
                   struct plot *plot);
