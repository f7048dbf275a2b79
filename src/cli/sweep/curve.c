#include "cli/sweep/curve.h"

#include "base/text.h"
#include "cli/sweep/sweep_report.h"
#include "cli/terminal/message.h"
#include "cli/terminal/progress.h"
#include "cli/terminal/table.h"
#include "profile/file/result.h"
#include "sweep/reuse.h"

#include <inttypes.h>
#include <math.h>

enum {
    POINTS_PER_DOUBLING = 8,
};

struct curve_point {
    uint64_t size, misses;
};

struct curve {
    uint32_t line;
    uint64_t lookups;
    VECTOR(struct curve_point) points;
};

// Up to the first power of two at which only first uses miss.
static void sample_curve(struct curve *curve, const struct reuse *reuse) {
    curve->lookups = reuse_lookups(reuse);
    for (uint64_t lines = 1;;) {
        vector_push(&curve->points,
                    (struct curve_point){lines * curve->line, reuse_misses(reuse, lines)});
        if (number_is_power_of_two(lines) && lines >= reuse_lines_needed(reuse))
            return;
        lines += (UINT64_C(1) << number_log2(lines)) / POINTS_PER_DOUBLING ?: 1;
    }
}

static double ratio_at(const struct curve *curve, const struct curve_point *point) {
    return curve->lookups ? (double)point->misses / (double)curve->lookups : 0;
}

static void print_curve(const struct curve *curve, const char *title) {
    paragraph(stderr, "", "%s", title);
    paragraph(stderr, "", "Fully associative LRU data caches with %u-byte lines, %s lookups",
              curve->line, text_count(curve->lookups).text);
    struct table table = {0};
    table_column(&table, "size", COLUMN_NUMBER);
    table_column(&table, "misses", COLUMN_NUMBER);
    table_column(&table, "rate", COLUMN_NUMBER);
    vector_each (point, &curve->points) {
        if (!number_is_power_of_two(point->size))
            continue;
        table_text(&table, number_format_size(point->size).text);
        table_count(&table, point->misses);
        table_percent(&table, point->misses, curve->lookups);
    }
    table_print(&table, stderr);
}

static void write_csv(FILE *out, const void *source) {
    const struct curve *curve = source;
    fputs("size,accesses,misses,miss_ratio\n", out);
    vector_each (point, &curve->points)
        fprintf(out, "%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%.9g\n", point->size, curve->lookups,
                point->misses, ratio_at(curve, point));
}

static json_t *curve_as_json(const struct curve *curve) {
    json_t *points = json_array();
    vector_each (point, &curve->points)
        json_array_append_new(points, json_pack("{sI sI}", "size", (json_int_t)point->size,
                                                "misses", (json_int_t)point->misses));
    return json_pack("{si sI so}", "line", curve->line, "accesses", (json_int_t)curve->lookups,
                     "points", points);
}

static bool draw_curve(const struct curve *curve, const struct machine *machine, const char *title,
                       const struct figure_options *figures) {
    const struct estimate unknown = {NAN, NAN, NAN};
    VECTOR(struct chart_point) points = {0};
    vector_each (point, &curve->points)
        vector_push(&points, (struct chart_point){"", (double)point->size, .predicted = NAN,
                                                  100 * ratio_at(curve, point), unknown, unknown});
    struct chart_mark marks[CACHE_LEVELS];
    struct chart chart = {
        .title = title,
        .x_title = "Size of a fully associative LRU cache (bytes)",
        .y_title = "Data misses (% of accesses), simulated",
        .axis = AXIS_SIZES,
        .unmarked = true,
        .points = points.items,
        .point_count = points.count,
        .marks = marks,
        .mark_count = mark_cache_sizes(machine, marks),
    };
    bool drawn = deliver_chart(&chart, figures, stderr);
    vector_free(&points);
    return drawn;
}

static void show_progress(void *reuse) {
    progress_show("%s lookups", text_count(reuse_lookups(reuse)).text);
}

int run_curve(struct subject *subject, const struct machine *machine, const char *title,
              const struct figure_options *figures, const struct output_options *output) {
    struct curve curve = {.line = machine->caches[machine_first_data_level(machine)].line};
    struct reuse *reuse = reuse_new(curve.line);
    struct trace_outcome outcome;
    struct error error;
    subject->trace.tick = output->quiet ? NULL : show_progress;
    subject->trace.context = reuse;
    bool played = subject_play(subject, reuse_sink(reuse), &outcome, &error);
    progress_clear();
    if (!played)
        exit(fail(&error));
    sample_curve(&curve, reuse);
    reuse_delete(reuse);

    int status = subject->reader ? 0 : outcome.ending.status;
    json_t *result = result_new(subject_command(subject), outcome.ending, outcome.complete);
    json_object_set_new(result, "curve", curve_as_json(&curve));
    bool delivered = deliver_result(result, NULL, output->path);
    subject_finish(subject, &outcome);
    if (!output->quiet)
        print_curve(&curve, title);
    delivered &= deliver_csv(figures, write_csv, &curve);
    delivered &= draw_curve(&curve, machine, title, figures);
    vector_free(&curve.points);
    return delivered ? status : EXIT_OWN_ERROR;
}
