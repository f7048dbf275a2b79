// A sweep that has been run, as a table, a chart, CSV and a result file.
#pragma once

#include "cli/options/figures.h"
#include "cli/terminal/table.h"
#include "sweep/sweep.h"

struct sweep_report {
    const struct sweep *sweep;
    VECTOR(enum metric) metrics; // of the table; the first is plotted
    const char *title;
};

// Whether any point counts it.
bool sweep_has_metric(const struct sweep *sweep, enum metric metric);
bool sweep_point_has(const struct sweep *sweep, const struct sweep_point *point,
                     enum metric metric);
// Whether the hardware counted it at any point.
bool sweep_has_counter(const struct sweep *sweep, enum metric metric);
// Under --why, the first of the metrics that the plotted one splits into; otherwise METRIC_COUNT.
enum metric sweep_first_class(const struct sweep_report *report);
// Whether the plot stacks those. It has no room for measurements, or for many series.
bool sweep_stacks_classes(const struct sweep_report *report);
// After the run: chooses the metrics that the varied keys are about.
void sweep_choose_metrics(struct sweep_report *report);
// As in "l1d.size=4K n=100". The caller frees it.
char *sweep_point_name(const struct sweep *sweep, const struct sweep_point *point);

// Whether loads were timed at any point.
bool sweep_has_timed(const struct sweep *sweep);
// That of the first metric which has one, or else l1d.
enum timed_level sweep_timed_level(const struct sweep_report *report);
// The model's counterpart of a point's timed share, or NAN.
double sweep_simulated_share(const struct sweep *sweep, const struct sweep_point *point,
                             enum timed_level level);
// NAN where nothing was timed.
struct estimate sweep_timed_share(const struct sweep_point *point, enum timed_level level);

// A table's columns for the keys, and a point's cells in them.
void sweep_add_key_columns(struct table *table, const struct sweep *sweep);
void sweep_add_key_cells(struct table *table, const struct sweep *sweep,
                         const struct sweep_point *point);
void sweep_print_timed(FILE *out, const struct sweep_report *report);
void sweep_print_table(FILE *out, const struct sweep_report *report);
bool sweep_deliver_chart(const struct sweep_report *report, const struct figure_options *options,
                         FILE *terminal);
// `source` is the sweep.
void sweep_write_csv(FILE *out, const void *source);
json_t *sweep_as_json(const struct sweep *sweep);

// The accesses that a count of misses is a share of, or METRIC_COUNT for any other metric.
enum metric metric_rate_base(enum metric metric);
// A mark for each data cache. Gives their number.
size_t mark_cache_sizes(const struct machine *machine, struct chart_mark marks[CACHE_LEVELS]);
