// `sweep --curve`: the misses of a fully associative LRU data cache of every size, from one pass.
#pragma once

#include "cli/options/figures.h"
#include "cli/options/simulation.h"

// Gives the exit status. The machine supplies the line size and the marks.
int run_curve(struct subject *subject, const struct machine *machine, const char *title,
              const struct figure_options *figures, const struct output_options *output);
