// A sweep's points as rows in the terminal.
#include "cli/sweep/sweep_report.h"

#include "base/text.h"
#include "cli/terminal/table.h"

#include <math.h>
#include <string.h>

bool sweep_point_has(const struct sweep *sweep, const struct sweep_point *point,
                     enum metric metric) {
    return point->simulated && sweep_counts(sweep, point, metric);
}

bool sweep_has_metric(const struct sweep *sweep, enum metric metric) {
    for (size_t i = 0; i < sweep->point_count; i++)
        if (sweep_counts(sweep, &sweep->points[i], metric))
            return true;
    return false;
}

bool sweep_has_counter(const struct sweep *sweep, enum metric metric) {
    for (size_t i = 0; i < sweep->point_count; i++)
        if (sweep->points[i].measured && !isnan(sweep->points[i].counts[metric].value))
            return true;
    return false;
}

// The level's metric called `name`, where `text` starts with the level and a dot.
static enum metric metric_of_level(const char *text, const char *name) {
    char whole[64];
    enum metric metric;
    snprintf(whole, sizeof whole, "%.*s.%s", (int)strcspn(text, "."), text, name);
    return metric_find(whole, &metric) ? metric : METRIC_COUNT;
}

enum metric metric_rate_base(enum metric metric) {
    const char *name = metric_name(metric);
    return strstr(name, ".misses")         ? metric_of_level(name, "accesses")
           : strstr(name, ".read_misses")  ? metric_of_level(name, "reads")
           : strstr(name, ".write_misses") ? metric_of_level(name, "writes")
                                           : METRIC_COUNT;
}

static void add_metric(struct sweep_report *report, enum metric metric) {
    vector_each (known, &report->metrics)
        if (*known == metric)
            return;
    if (metric != METRIC_COUNT && sweep_has_metric(report->sweep, metric))
        vector_push(&report->metrics, metric);
}

enum metric sweep_first_class(const struct sweep_report *report) {
    for (enum cache_level level = 0; report->sweep->why && level < CACHE_LEVELS; level++)
        if (report->metrics.count && report->metrics.items[0] == METRIC_CACHE(level, CACHE_MISSES))
            return METRIC_CACHE(level, CACHE_COLD);
    return METRIC_COUNT;
}

// In place of all metrics but the first. Coherence is shown only if there is any.
static void choose_classes(struct sweep_report *report, enum metric cold) {
    enum metric coherence = cold + (CACHE_COHERENCE - CACHE_COLD);
    report->metrics.count = 1;
    for (enum metric metric = cold; metric < coherence; metric++)
        add_metric(report, metric);
    for (size_t i = 0; i < report->sweep->point_count; i++)
        if (report->sweep->points[i].totals.count[coherence])
            add_metric(report, coherence);
}

void sweep_choose_metrics(struct sweep_report *report) {
    const struct sweep *sweep = report->sweep;
    add_metric(report, METRIC_TIME);
    add_metric(report, METRIC_TIME_MEMORY);
    for (size_t i = 0; i < sweep->axis_count; i++) {
        const char *key = sweep->axes[i].key;
        if (!sweep->axes[i].sets_machine)
            continue;
        add_metric(report,
                   metric_of_level(strcmp(key, "memory.page") == 0 ? "dtlb" : key, "misses"));
        // What these keys change is not the level's misses, but what passes it.
        if (strstr(key, ".victims"))
            add_metric(report, metric_of_level(key, "victim_hits"));
        if (strstr(key, ".write") || strstr(key, ".allocate"))
            add_metric(report, METRIC_MEMORY_WRITES);
    }
    size_t room = 5 - sweep->axis_count - (sweep->repeats > 0);
    static const char *const levels[] = {"l1d", "l2", "l3", "dtlb"};
    for (size_t i = 0; i < COUNT_OF(levels) && report->metrics.count < room; i++)
        add_metric(report, metric_of_level(levels[i], "misses"));
    if (sweep_stacks_classes(report))
        choose_classes(report, sweep_first_class(report));
}

char *sweep_point_name(const struct sweep *sweep, const struct sweep_point *point) {
    char *name = string_copy("");
    for (size_t i = 0; i < sweep->axis_count; i++) {
        char *before = name, *label = axis_label(&sweep->axes[i], point->values[i]);
        name = string_format("%s%s%s=%s", before, i ? " " : "", sweep->axes[i].key, label);
        free(before);
        free(label);
    }
    return name;
}

void sweep_add_key_columns(struct table *table, const struct sweep *sweep) {
    for (size_t i = 0; i < sweep->axis_count; i++)
        table_column(table, sweep->axes[i].key,
                     axis_scale(&sweep->axes[i]) == AXIS_NAMES ? COLUMN_NAME : COLUMN_NUMBER);
}

void sweep_add_key_cells(struct table *table, const struct sweep *sweep,
                         const struct sweep_point *point) {
    for (size_t i = 0; i < sweep->axis_count; i++) {
        char *label = axis_label(&sweep->axes[i], point->values[i]);
        table_text(table, label);
        free(label);
    }
}

// The classes of the first column's misses need no level.
static const char *column_title(const struct sweep_report *report, enum metric metric) {
    enum metric cold = sweep_first_class(report);
    bool is_class = metric >= cold && metric < cold + MISS_CLASSES;
    return is_class ? miss_class_names[metric - cold] : metric_label(metric);
}

static void add_columns(struct table *table, const struct sweep_report *report) {
    const struct sweep *sweep = report->sweep;
    sweep_add_key_columns(table, sweep);
    vector_each (metric, &report->metrics) {
        table_column(table, column_title(report, *metric), COLUMN_NUMBER);
        if (metric != report->metrics.items)
            continue;
        if (metric_rate_base(*metric) != METRIC_COUNT)
            table_column(table, "rate", COLUMN_NUMBER);
        if (sweep_has_counter(sweep, *metric))
            table_column(table, "measured", COLUMN_NUMBER);
    }
    if (sweep->repeats)
        table_column(table, "measured s", COLUMN_NUMBER);
}

static void add_row(struct table *table, const struct sweep_report *report,
                    const struct sweep_point *point) {
    const struct sweep *sweep = report->sweep;
    sweep_add_key_cells(table, sweep, point);
    vector_each (metric, &report->metrics) {
        bool has = sweep_point_has(sweep, point, *metric);
        table_text(table, has ? quantity_text(*metric, point->totals.count[*metric]).text : "-");
        if (metric != report->metrics.items)
            continue;
        enum metric base = metric_rate_base(*metric);
        if (base != METRIC_COUNT)
            table_percent(table, point->totals.count[*metric], has ? point->totals.count[base] : 0);
        double counted = point->measured ? point->counts[*metric].value : NAN;
        if (sweep_has_counter(sweep, *metric))
            table_text(table, isnan(counted) ? "-" : text_count((uint64_t)counted).text);
    }
    if (point->measured)
        table_format(table, "%.4f", point->seconds.value);
    else if (sweep->repeats)
        table_text(table, "-");
}

void sweep_print_table(FILE *out, const struct sweep_report *report) {
    struct table table = {0};
    add_columns(&table, report);
    for (size_t i = 0; i < report->sweep->point_count; i++)
        add_row(&table, report, &report->sweep->points[i]);
    table_print(&table, out);
}
