// Counts against one variable, for sweeps and lessons: simulated, with predicted and measured
// values where there are any, and further panels for shares of the loads and for measured time.
// Series differ in dashes, marks and hatching as well as in colour.
#pragma once

#include "base/number.h"
#include "counters/measurement/measurement.h"
#include "plots/gnuplot.h"

enum chart_axis {
    AXIS_NAMES,  // bars, in order of first appearance
    AXIS_LINEAR, // numbers
    AXIS_COUNTS, // logarithmic
    AXIS_SIZES,  // logarithmic, in bytes
};

// A labelled vertical line, such as a cache's size. One outside the points' range is left out,
// and the panel of measured times has none.
struct chart_mark {
    double x;
    const char *label;
};

// What is unknown is NAN.
struct chart_point {
    const char *series;
    double x;
    const char *x_name; // on an axis of names; NULL to show `x`
    double predicted, simulated;
    struct estimate measured, time;
    struct estimate timed; // misses, from timed loads; read only if the chart `has_timed`
    double share;          // what the model has in its place, if there is a `share_title`
};

// The chart owns none of what it points to.
struct chart {
    const char *title, *x_title, *y_title, *time_title;
    // Gives `timed` a panel of its own, beside `share`. Otherwise it is in the unit of the counts.
    const char *share_title;
    const char *timed_name; // if not NULL, it stands in the key for the series that has `timed`
    enum chart_axis axis;
    bool has_timed;
    bool estimated; // what the points' `simulated` is called
    bool unmarked;  // too many points for a mark on each
    // The series are different models, and the times are of the one real machine.
    bool times_apart;
    const struct chart_point *points;
    size_t point_count;
    const struct chart_mark *marks;
    size_t mark_count;
};

// How a number on this axis is written.
struct numeral chart_format_x(enum chart_axis axis, double x);
// Writes the script and its data. Some point must have a value.
void chart_draw(const struct chart *chart, struct plot *plot);
