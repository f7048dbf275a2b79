// The memory mountain as a surface, and in a terminal as slices at a few strides.
#pragma once

#include "counters/host/mountain.h"
#include "plots/gnuplot.h"

void mountain_plot_draw(const struct mountain *mountain, struct plot *plot);
