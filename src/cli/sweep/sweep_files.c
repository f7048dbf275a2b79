// A sweep's points in CSV and in the result file.
#include "cli/sweep/sweep_report.h"

#include "base/text.h"
#include "profile/file/result.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const struct estimate unknown = {NAN, NAN, NAN};

// A machine's sizes are plain numbers, however they were typed.
static bool is_number(const struct axis *axis, const struct axis_value *value) {
    return !isnan(value->number) &&
           (axis->sets_machine || strspn(value->text, "-.0123456789") == strlen(value->text));
}

static void write_csv_heading(FILE *out, const struct sweep *sweep) {
    for (size_t i = 0; i < sweep->axis_count; i++) {
        fputs(i ? "," : "", out);
        text_write_csv(out, sweep->axes[i].key);
    }
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        if (sweep_has_metric(sweep, metric))
            fprintf(out, ",%s", metric_name(metric));
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        const char *name = metric_name(metric);
        if (sweep_has_counter(sweep, metric))
            fprintf(out, ",measured.%s,measured.%s.low,measured.%s.high", name, name, name);
    }
    if (sweep->repeats)
        fputs(",measured.seconds,measured.seconds.low,measured.seconds.high", out);
    for (enum timed_level level = 0; sweep_has_timed(sweep) && level < TIMED_LEVELS; level++) {
        const char *name = timed_levels[level].name;
        fprintf(out, ",timed.%s,timed.%s.low,timed.%s.high", name, name, name);
    }
    putc('\n', out);
}

static void write_csv_row(FILE *out, const struct sweep *sweep, const struct sweep_point *point) {
    for (size_t i = 0; i < sweep->axis_count; i++) {
        fputs(i ? "," : "", out);
        if (is_number(&sweep->axes[i], point->values[i]))
            fprintf(out, "%.15g", point->values[i]->number);
        else
            text_write_csv(out, point->values[i]->text);
    }
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        if (sweep_point_has(sweep, point, metric))
            fprintf(out, ",%" PRIu64, point->totals.count[metric]);
        else if (sweep_has_metric(sweep, metric))
            putc(',', out);
    }
    for (enum metric metric = 0; sweep->repeats && metric < METRIC_COUNT; metric++)
        if (sweep_has_counter(sweep, metric))
            write_estimate_csv(out, point->measured ? point->counts[metric] : unknown);
    if (sweep->repeats)
        write_estimate_csv(out, point->measured ? point->seconds : unknown);
    for (enum timed_level level = 0; sweep_has_timed(sweep) && level < TIMED_LEVELS; level++)
        write_estimate_csv(out, sweep_timed_share(point, level));
    putc('\n', out);
}

void sweep_write_csv(FILE *out, const void *source) {
    const struct sweep *sweep = source;
    write_csv_heading(out, sweep);
    for (size_t i = 0; i < sweep->point_count; i++)
        write_csv_row(out, sweep, &sweep->points[i]);
}

static json_t *timed_as_json(const struct sweep_point *point) {
    json_t *shares = point->timed ? json_object() : json_null();
    for (enum timed_level level = 0; point->timed && level < TIMED_LEVELS; level++)
        json_object_set_new(shares, timed_levels[level].name,
                            estimate_as_json(point->shares.of[level]));
    return shares;
}

static json_t *point_as_json(const struct sweep *sweep, const struct sweep_point *point) {
    json_t *values = json_array();
    json_t *totals = point->simulated ? json_object() : json_null();
    json_t *measured = point->measured
                           ? json_pack("{so}", "seconds", estimate_as_json(point->seconds))
                           : json_null();
    for (size_t i = 0; i < sweep->axis_count; i++)
        json_array_append_new(values, result_string(point->values[i]->text));
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        const char *name = metric_name(metric);
        if (sweep_point_has(sweep, point, metric))
            json_object_set_new(totals, name,
                                json_integer((json_int_t)point->totals.count[metric]));
        if (point->measured && !isnan(point->counts[metric].value))
            json_object_set_new(measured, name, estimate_as_json(point->counts[metric]));
    }
    return json_pack("{so so so so so}", "values", values, "totals", totals, "measured", measured,
                     "error", result_string(point->failed ? point->failure.message : NULL), "timed",
                     timed_as_json(point));
}

json_t *sweep_as_json(const struct sweep *sweep) {
    json_t *keys = json_array(), *points = json_array();
    for (size_t i = 0; i < sweep->axis_count; i++)
        json_array_append_new(keys, result_string(sweep->axes[i].key));
    for (size_t i = 0; i < sweep->point_count; i++)
        json_array_append_new(points, point_as_json(sweep, &sweep->points[i]));
    json_t *json =
        json_pack("{so so so so}", "keys", keys, "machine", machine_to_json(&sweep->machine),
                  "region", result_string(sweep->subject.trace.region), "points", points);
    if (sweep->time)
        result_mark_estimates(json);
    return json;
}
