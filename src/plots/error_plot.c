#include "plots/error_plot.h"

#include "base/text.h"

#include <math.h>

static const char *const colours[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7"};
static const int marks[] = {7, 5, 9, 13, 6, 4, 8, 12};

struct axis_range {
    double low, high;
};

static void widen(struct axis_range *range, double value) {
    *range = (struct axis_range){fmin(range->low, value), fmax(range->high, value)};
}

// Rounding leaves a trace where all the misses were sampled.
static bool can_draw(const struct error_point *point) {
    return point->error > 1e-9;
}

// Gives whether there was any.
static bool write_points(const struct error_series *series, struct plot *plot, struct axis_range *x,
                         struct axis_range *y) {
    bool any = false;
    vector_each (point, &series->points) {
        if (!can_draw(point))
            continue;
        if (!any) {
            fputs("# ", plot->data);
            plot_write_label(plot, series->name);
            fputs(": samples, error in points\n", plot->data);
        }
        any = true;
        fprintf(plot->data, "%.9g %.6g\n", point->samples, 100 * point->error);
        widen(x, point->samples);
        widen(y, 100 * point->error);
    }
    if (any)
        fputs("\n\n", plot->data);
    return any;
}

// Whole powers of ten, and a little more so that rounding drops no tic.
static void write_axis(FILE *out, char axis, struct axis_range range) {
    int low = (int)floor(log10(range.low)), high = (int)floor(log10(range.high)) + 1;
    fprintf(out, "set %crange [%g:%g]\nset %ctics (", axis, 0.999 * pow(10, low),
            1.001 * pow(10, high), axis);
    for (int power = low; power <= high; power++) {
        if (power >= 0)
            fprintf(out, "'%s'", text_count((uint64_t)pow(10, power)).text);
        fprintf(out, " %g%s", pow(10, power), power < high ? ", " : ")\n");
    }
}

static void write_frame(const struct error_plot *errors, FILE *out, struct axis_range x,
                        struct axis_range y) {
    fputs("set logscale xy\nset border 3\nset tics nomirror out\nset xlabel 'samples'\n", out);
    write_axis(out, 'x', x);
    write_axis(out, 'y', y);
    fputs("if (on_terminal) {\nset tics scale 0\nset key below width 3\n"
          "set title 'root mean square error, in percentage points'\n"
          "} else {\nset grid linetype 1 linecolor '#e4e4e4'\nset rmargin 6\n"
          "set ylabel 'root mean square error (percentage points)'\n",
          out);
    fprintf(out, "set key %s Left reverse spacing 1.3 opaque\n",
            errors->key_above ? "top right" : "bottom left");
    plot_write_text(out, "set title ", errors->title, " font ',17'\n");
    if (errors->mark > 0) {
        bool on_right = errors->mark * errors->mark > x.low * x.high;
        fprintf(out,
                "set arrow from first %g, graph 0 to first %g, graph 1 nohead dashtype 3 "
                "linewidth 2 linecolor '#555555'\n",
                errors->mark, errors->mark);
        plot_write_text(out, "set label ", errors->meaning, "");
        fprintf(out, " at first %g, graph 0.96 %s\n", errors->mark,
                on_right ? "right offset -1,0" : "left offset 1,0");
    }
    fputs("}\n", out);
}

bool error_plot_draw(const struct error_plot *errors, struct plot *plot, struct error *error) {
    struct axis_range x = {NAN, NAN}, y = {NAN, NAN};
    VECTOR(const char *) drawn = {0};
    vector_each (series, &errors->series)
        if (write_points(series, plot, &x, &y))
            vector_push(&drawn, series->name);
    if (!drawn.count)
        return error_set(error, "there is no sampling error to plot");
    if (errors->spread > 0)
        widen(&y, 100 * errors->spread / sqrt(x.high));
    FILE *out = plot->script;
    write_frame(errors, out, x, y);
    fprintf(out,
            "plot %.6g / sqrt(x) with lines linewidth 2 linecolor 'black' "
            "title (on_terminal ? '1/sqrt(n)' : 'independent samples: 1/√n')",
            100 * errors->spread);
    for (size_t i = 0; i < drawn.count; i++) {
        fprintf(out,
                ", \\\n     data index %zu with linespoints dashtype 2 linewidth 2 pointsize 1.4 "
                "pointtype (on_terminal ? %zu : %d) linecolor '%s'",
                i, i + 1, marks[i % COUNT_OF(marks)], colours[i % COUNT_OF(colours)]);
        plot_write_text(out, " title ", drawn.items[i], "");
    }
    putc('\n', out);
    vector_free(&drawn);
    return true;
}

void error_plot_free(struct error_plot *errors) {
    vector_each (series, &errors->series)
        vector_free(&series->points);
    vector_free(&errors->series);
}
