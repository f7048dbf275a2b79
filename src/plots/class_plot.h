// Misses against one variable, as bars in which the classes of miss are stacked.
#pragma once

#include "plots/gnuplot.h"
#include "profile/counts.h"

enum {
    CLASS_PLOT_MAX_PANELS = 8,
};

struct class_bar {
    size_t panel, place;
    double height[MISS_CLASSES];
};

// All panels have the same places and the same scale. The plot owns none of what it points to.
struct class_plot {
    const char *title, *x_title, *y_title;
    char *const *panel_titles, *const *place_names;
    size_t panel_count, place_count;
    const struct class_bar *bars;
    size_t bar_count;
};

// Neighbours in a stack differ in brightness.
extern const char *const miss_class_colours[MISS_CLASSES];

// Writes the script and its data. Coherence is left out if there is none.
void class_plot_draw(const struct class_plot *classes, struct plot *plot);
