// The curves that calibrate measured, each with a mark at what it read from them.
#pragma once

#include "counters/calibration/host_timing.h"
#include "plots/gnuplot.h"

// In a terminal it has only the first, of latency by size.
void calibration_plot_draw(const struct host_timing *timing, struct plot *plot);
