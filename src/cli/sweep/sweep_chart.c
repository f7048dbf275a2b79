// A sweep's first metric against one key, with a series or a panel for each value of the other.
#include "cli/sweep/sweep_report.h"

#include "counters/measurement/estimate.h"
#include "plots/class_plot.h"

#include <math.h>
#include <string.h>

size_t mark_cache_sizes(const struct machine *machine, struct chart_mark marks[CACHE_LEVELS]) {
    static const char *const labels[CACHE_LEVELS] = {NULL, "L1", "L2", "L3"};
    size_t count = 0;
    for (enum cache_level level = LEVEL_L1D; level < CACHE_LEVELS; level++)
        if (machine_has_cache(machine, level))
            marks[count++] =
                (struct chart_mark){(double)machine->caches[level].size, labels[level]};
    return count;
}

// The first key goes along the bottom, unless only the second would make a curve.
static size_t choose_x_axis(const struct sweep *sweep) {
    if (sweep->axis_count == 1 || axis_scale(&sweep->axes[1]) == AXIS_NAMES)
        return 0;
    return axis_scale(&sweep->axes[0]) == AXIS_NAMES ||
           (sweep->axes[0].values.count <= 3 && sweep->axes[1].values.count > 3);
}

// What turns a point's count into the plotted value: a percentage, if the metric has a rate, and
// milliseconds for a time.
static double scale_of(const struct sweep_point *point, enum metric metric) {
    if (metric_is_time(metric))
        return 1e-6;
    enum metric base = metric_rate_base(metric);
    return base == METRIC_COUNT ? 1 : 100 / fmax(1, (double)point->totals.count[base]);
}

// As in "l1d.ways = 2", or "" if only one key varies. The caller frees it.
static char *series_name(const struct sweep *sweep, size_t x, const struct axis_value *value) {
    if (sweep->axis_count == 1)
        return string_copy("");
    char *label = axis_label(&sweep->axes[!x], value);
    char *name = string_format("%s = %s", sweep->axes[!x].key, label);
    free(label);
    return name;
}

// A measured rate is the measured misses over the simulated accesses.
static struct chart_point make_point(const struct sweep *sweep, const struct sweep_point *point,
                                     enum metric metric, enum timed_level level, size_t x) {
    double factor = scale_of(point, metric);
    return (struct chart_point){
        .series = series_name(sweep, x, point->values[!x]),
        .x = point->values[x]->number,
        .x_name = axis_label(&sweep->axes[x], point->values[x]),
        .predicted = NAN,
        .simulated = (double)point->totals.count[metric] * factor,
        .measured = estimate_times(point->counts[metric], point->measured ? factor : NAN),
        .time = estimate_times(point->seconds, point->measured ? 1e3 : NAN),
        .timed = estimate_times(sweep_timed_share(point, level), 100),
        .share = 100 * sweep_simulated_share(sweep, point, level),
    };
}

// Keeps the series in their order, and makes each run from left to right.
static void sort_within_series(struct chart_point *points, size_t count) {
    for (size_t i = 0; i < count; i++) {
        for (size_t j = i + 1; j < count; j++) {
            if (points[j].x < points[i].x && strcmp(points[i].series, points[j].series) == 0) {
                struct chart_point swapped = points[i];
                points[i] = points[j];
                points[j] = swapped;
            }
        }
    }
}

static bool deliver_curves(const struct sweep_report *report, const char *x_title,
                           const char *y_title, const struct figure_options *options,
                           FILE *terminal) {
    const struct sweep *sweep = report->sweep;
    enum metric metric = report->metrics.items[0];
    size_t x = choose_x_axis(sweep);
    const struct axis *axis = &sweep->axes[x];
    enum timed_level level = sweep_timed_level(report);
    VECTOR(struct chart_point) points = {0};
    for (const struct sweep_point *point = sweep->points;
         point < sweep->points + sweep->point_count; point++)
        if (sweep_point_has(sweep, point, metric))
            vector_push(&points, make_point(sweep, point, metric, level, x));

    if (axis_scale(axis) != AXIS_NAMES)
        sort_within_series(points.items, points.count);

    bool timed = false;
    vector_each (point, &points)
        timed |= !isnan(point->timed.value);
    char share_title[64];
    snprintf(share_title, sizeof share_title, "%% of loads that missed %s",
             timed_levels[level].name);
    struct chart_mark marks[CACHE_LEVELS];
    struct chart chart = {
        .title = report->title,
        .x_title = x_title,
        .y_title = y_title,
        .time_title = "Milliseconds, measured",
        .share_title = timed ? share_title : NULL,
        .axis = axis_scale(axis),
        .has_timed = timed,
        .estimated = metric_is_estimate(metric),
        .times_apart = sweep->axis_count == 2 && !sweep->axes[!x].sets_arguments,
        .points = points.items,
        .point_count = points.count,
        .marks = marks,
        .mark_count = axis->in_bytes ? mark_cache_sizes(&sweep->machine, marks) : 0,
    };
    bool delivered = !points.count || deliver_chart(&chart, options, terminal);
    vector_each (point, &points) {
        free((char *)point->series);
        free((char *)point->x_name);
    }
    vector_free(&points);
    return delivered;
}

bool sweep_stacks_classes(const struct sweep_report *report) {
    const struct sweep *sweep = report->sweep;
    return sweep_first_class(report) != METRIC_COUNT && !sweep->repeats &&
           sweep->axes[!choose_x_axis(sweep)].values.count <= CLASS_PLOT_MAX_PANELS;
}

static struct class_bar make_bar(const struct sweep_report *report, const struct sweep_point *point,
                                 size_t x) {
    const struct axis *axes = report->sweep->axes;
    struct class_bar bar = {.place = (size_t)(point->values[x] - axes[x].values.items)};
    if (report->sweep->axis_count > 1)
        bar.panel = (size_t)(point->values[!x] - axes[!x].values.items);
    const uint64_t *counts = &point->totals.count[sweep_first_class(report)];
    for (unsigned part = 0; part < MISS_CLASSES; part++)
        bar.height[part] = (double)counts[part] * scale_of(point, report->metrics.items[0]);
    return bar;
}

static bool deliver_classes(const struct sweep_report *report, const char *x_title,
                            const char *y_title, const struct figure_options *options,
                            FILE *terminal) {
    const struct sweep *sweep = report->sweep;
    size_t x = choose_x_axis(sweep);
    VECTOR(char *) places = {0}, panels = {0};
    VECTOR(struct class_bar) bars = {0};
    vector_each (value, &sweep->axes[x].values)
        vector_push(&places, axis_label(&sweep->axes[x], value));
    vector_each (value, &sweep->axes[!x].values)
        vector_push(&panels, series_name(sweep, x, value));
    for (size_t i = 0; i < sweep->point_count; i++)
        if (sweep_point_has(sweep, &sweep->points[i], report->metrics.items[0]))
            vector_push(&bars, make_bar(report, &sweep->points[i], x));
    struct class_plot classes = {report->title, x_title,      y_title,
                                 panels.items,  places.items, panels.count ?: 1,
                                 places.count,  bars.items,   bars.count};
    bool delivered = true;
    if (bars.count) {
        struct plot plot;
        plot_begin(&plot);
        class_plot_draw(&classes, &plot);
        delivered = deliver_plot(&plot, options, terminal);
    }
    vector_each (name, &places)
        free(*name);
    vector_each (name, &panels)
        free(*name);
    vector_free(&places);
    vector_free(&panels);
    vector_free(&bars);
    return delivered;
}

bool sweep_deliver_chart(const struct sweep_report *report, const struct figure_options *options,
                         FILE *terminal) {
    enum metric metric = report->metrics.items[0], base = metric_rate_base(metric);
    const struct axis *axis = &report->sweep->axes[choose_x_axis(report->sweep)];
    char *x_title = string_format("%s%s", axis->key, axis->in_bytes ? " (bytes)" : "");
    char *y_title = base == METRIC_COUNT
                        ? string_format("%s (%s), %s", metric_name(metric),
                                        metric_is_time(metric) ? "in ms" : "count",
                                        metric_is_estimate(metric) ? "estimated" : "simulated")
                        : string_format("%s (%% of %s), simulated", metric_name(metric),
                                        strchr(metric_name(base), '.') + 1);
    bool delivered = sweep_stacks_classes(report)
                         ? deliver_classes(report, x_title, y_title, options, terminal)
                         : deliver_curves(report, x_title, y_title, options, terminal);
    free(x_title);
    free(y_title);
    return delivered;
}
