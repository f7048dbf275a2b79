#pragma once

#include "plots/gnuplot.h"
#include "profile/views/view.h"

// Begins `plot` as a bar for each of the heaviest rows. Misses are split by class, if they have
// one.
void view_plot(struct plot *plot, const struct view *view);
