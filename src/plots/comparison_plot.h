#pragma once

#include "compare/verdict/comparison.h"
#include "plots/gnuplot.h"

// Draws each row's measurement, with its interval, as a ratio to the simulated count. False if no
// row has both.
bool plot_comparison(struct plot *plot, const struct comparison *comparison);
