// Sampling error against the number of samples, beside the line of independent samples.
#pragma once

#include "accuracy/share.h"
#include "plots/gnuplot.h"

struct error_series {
    char name[64];
    VECTOR(struct error_point) points;
};

struct error_plot {
    const char *title;
    VECTOR(struct error_series) series;
    double spread;       // of one sample: see known_shares_spread
    double mark;         // a number of samples to point out, or 0
    const char *meaning; // of the mark
    bool key_above;      // the line, for points that lie below it
};

// Logarithmic axes cannot show an error of 0, so it fails if there is no other.
bool error_plot_draw(const struct error_plot *errors, struct plot *plot, struct error *error);
void error_plot_free(struct error_plot *errors);
