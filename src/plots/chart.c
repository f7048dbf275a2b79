#include "plots/chart.h"

#include "base/text.h"

#include <math.h>
#include <string.h>

// The columns of the data, as gnuplot numbers them.
enum column {
    COLUMN_PREDICTED = 3,
    COLUMN_SIMULATED,
    COLUMN_MEASURED, // then its low and high
    COLUMN_TIME = COLUMN_MEASURED + 3,
    COLUMN_TIMED = COLUMN_TIME + 3,
    COLUMN_SHARE = COLUMN_TIMED + 3,
};

enum {
    MOST_TICS = 9,
    MOST_TICS_BESIDE_TIME = 6,
    WIDEST_LINEAR_TIMES = 12, // the longest over the shortest
};

// Okabe and Ito's colours, which stay apart for colour-blind readers.
static const char *const colours[] = {"#0072b2", "#d55e00", "#009e73",
                                      "#cc79a7", "#e69f00", "#555555"};
static const int filled_marks[] = {7, 5, 9, 11, 13}, open_marks[] = {4, 8, 12, 10, 14},
                 time_marks[] = {13, 11, 15, 3}, hatchings[] = {3, 4, 0, 1, 5};

typedef VECTOR(char *) name_list;

struct drawing {
    const struct chart *chart;
    FILE *out;
    name_list series, names;
    double least, most; // of x
    const char *separator;
};

struct numeral chart_format_x(enum chart_axis axis, double x) {
    if (axis == AXIS_SIZES)
        return number_format_size((uint64_t)x);
    struct numeral number;
    snprintf(number.text, sizeof number.text, "%.15g", x);
    return number;
}

// Adds the name if it is new.
static size_t place_in(name_list *list, const char *name) {
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i], name) == 0)
            return i;
    vector_push(list, string_copy(name));
    return list->count - 1;
}

static void free_names(name_list *list) {
    vector_each (name, list)
        free(*name);
    vector_free(list);
}

static double value_in(const struct chart_point *point, enum column column) {
    return column == COLUMN_PREDICTED   ? point->predicted
           : column == COLUMN_SIMULATED ? point->simulated
           : column == COLUMN_MEASURED  ? point->measured.value
           : column == COLUMN_TIMED     ? point->timed.value
           : column == COLUMN_SHARE     ? point->share
                                        : point->time.value;
}

// The largest value in a column, of one series or with NULL of all. NAN if there is none.
static double largest(const struct chart *chart, const char *series, enum column column) {
    double most = NAN;
    if (column >= COLUMN_TIMED && !chart->has_timed)
        return most;
    for (size_t i = 0; i < chart->point_count; i++)
        if (!series || strcmp(chart->points[i].series, series) == 0)
            most = fmax(most, value_in(&chart->points[i], column));
    return most;
}

static double bar_width(const struct drawing *drawing) {
    return 0.75 / (double)drawing->series.count;
}

static void write_point(struct drawing *drawing, struct plot *plot, size_t series,
                        const struct chart_point *point) {
    struct numeral number = chart_format_x(drawing->chart->axis, point->x);
    const char *name = point->x_name ?: number.text;
    double x = point->x;
    if (drawing->chart->axis == AXIS_NAMES)
        x = (double)place_in(&drawing->names, name) +
            bar_width(drawing) * ((double)series - (double)(drawing->series.count - 1) / 2);
    drawing->least = fmin(drawing->least, x);
    drawing->most = fmax(drawing->most, x);
    fprintf(plot->data, "%.15g ", x);
    plot_write_label(plot, name);
    const double values[] = {point->predicted,    point->simulated,     point->measured.value,
                             point->measured.low, point->measured.high, point->time.value,
                             point->time.low,     point->time.high,     point->timed.value,
                             point->timed.low,    point->timed.high,    point->share};
    size_t end = drawing->chart->has_timed ? COLUMN_SHARE + 1 : COLUMN_TIMED;
    for (size_t i = 0; i < end - COLUMN_PREDICTED; i++)
        fprintf(plot->data, isnan(values[i]) ? " NaN" : " %.6g", values[i]);
    putc('\n', plot->data);
}

static void write_data(struct drawing *drawing, struct plot *plot) {
    const struct chart *chart = drawing->chart;
    fprintf(plot->data, "# x, its name, predicted, %s, measured (low, high), time (low, high)%s\n",
            chart->estimated ? "estimated" : "simulated",
            chart->has_timed ? ", timed (low, high), simulated share" : "");
    for (size_t series = 0; series < drawing->series.count; series++) {
        fputs(series ? "\n\n# " : "# ", plot->data);
        plot_write_label(plot, drawing->series.items[series]);
        putc('\n', plot->data);
        for (size_t i = 0; i < chart->point_count; i++)
            if (strcmp(chart->points[i].series, drawing->series.items[series]) == 0)
                write_point(drawing, plot, series, &chart->points[i]);
    }
}

static void write_tic(struct drawing *drawing, const char *name, double x) {
    plot_write_tic(drawing->out, drawing->separator, name);
    fprintf(drawing->out, " %.15g", x);
    drawing->separator = ", ";
}

static void write_named_axis(struct drawing *drawing) {
    fprintf(drawing->out, "set xrange [-0.6:%g]\nset boxwidth %g\n",
            (double)drawing->names.count - 0.4, 0.9 * bar_width(drawing));
    drawing->separator = "set xtics scale 0 (";
    for (size_t i = 0; i < drawing->names.count; i++)
        write_tic(drawing, drawing->names.items[i], (double)i);
    fputs(drawing->names.count > MOST_TICS ? ") rotate by 45 right\n" : ")\n", drawing->out);
}

static void write_logarithmic_axis(struct drawing *drawing, int most_tics) {
    int low = (int)floor(log2(drawing->least)), high = (int)ceil(log2(drawing->most));
    int step = (high - low) / most_tics + 1;
    fprintf(drawing->out, "set logscale x 2\nset xrange [%.15g:%.15g]\n", ldexp(0.8, low),
            ldexp(1.25, high));
    drawing->separator = "set xtics (";
    for (int power = low; power <= high; power += step)
        write_tic(drawing, chart_format_x(drawing->chart->axis, ldexp(1, power)).text,
                  ldexp(1, power));
    fputs(")\n", drawing->out);
}

static void write_marks(const struct drawing *drawing) {
    for (size_t i = 0; i < drawing->chart->mark_count; i++) {
        const struct chart_mark *mark = &drawing->chart->marks[i];
        if (mark->x < drawing->least || mark->x > drawing->most)
            continue;
        fprintf(drawing->out,
                "if (!on_terminal) { set arrow from first %.15g, graph 0 to first %.15g, graph 1 "
                "nohead dashtype 3 linewidth 1.5 linecolor '#555555' back }\n",
                mark->x, mark->x);
        plot_write_text(drawing->out, "if (!on_terminal) { set label ", mark->label, "");
        fprintf(drawing->out,
                " at first %.15g, graph 1 center offset 0,0.6 textcolor '#555555' }\n", mark->x);
    }
}

static void write_frame(struct drawing *drawing, bool in_panels) {
    const struct chart *chart = drawing->chart;
    fputs("set border 3\nset tics nomirror out\n"
          "if (on_terminal) { set tics scale 0 }\n"
          "if (!on_terminal) { set grid ytics back linetype 1 linecolor '#e0e0e0' }\n",
          drawing->out);
    plot_write_text(drawing->out, "set xlabel ", chart->x_title, "\n");
    if (chart->axis == AXIS_NAMES)
        write_named_axis(drawing);
    else if (chart->axis != AXIS_LINEAR)
        write_logarithmic_axis(drawing, in_panels ? MOST_TICS_BESIDE_TIME : MOST_TICS);
    else if (drawing->least == drawing->most)
        fprintf(drawing->out, "set xrange [%g:%g]\n", drawing->least - 1, drawing->most + 1);
    if (chart->axis != AXIS_NAMES)
        write_marks(drawing);
}

// Such times are drawn in grey, so that they are not taken for a simulated series.
static bool is_apart(const struct drawing *drawing, enum column column) {
    return column == COLUMN_TIME && (drawing->chart->times_apart || drawing->series.count == 1);
}

// Starts one curve of a plot command, up to its y, unless it would be empty.
static bool start_curve(struct drawing *drawing, size_t series, enum column column) {
    const struct chart *chart = drawing->chart;
    if (isnan(largest(chart, drawing->series.items[series], column)))
        return false;
    bool centred = is_apart(drawing, column) && chart->axis == AXIS_NAMES;
    fprintf(drawing->out, "%sdata index %zu using %s:", drawing->separator, series,
            centred ? "(floor($1 + 0.5))" : "1");
    drawing->separator = ", \\\n     ";
    return true;
}

static void write_series(struct drawing *drawing, size_t series, enum column column,
                         const char *title) {
    if (!start_curve(drawing, series, column))
        return;
    fprintf(drawing->out, "%d", column);
    bool apart = is_apart(drawing, column);
    if (apart)
        fputs(drawing->chart->axis == AXIS_NAMES ? " with boxes fill solid"
                                                 : " with linespoints linewidth 2.5 pointtype 13",
              drawing->out);
    else if (drawing->chart->axis == AXIS_NAMES)
        fprintf(drawing->out, " with boxes fill pattern %d linewidth 2",
                hatchings[series % COUNT_OF(hatchings)]);
    else if (drawing->chart->unmarked)
        fprintf(drawing->out, " with lines dashtype %zu linewidth 3", series % 5 + 1);
    else
        fprintf(drawing->out,
                " with linespoints dashtype %zu linewidth 2.5 pointsize 1.1 "
                "pointtype (on_terminal ? %zu : %d)",
                series % 5 + 1, series + 1,
                column == COLUMN_TIME ? time_marks[series % COUNT_OF(time_marks)]
                                      : filled_marks[series % COUNT_OF(filled_marks)]);
    fprintf(drawing->out, " linecolor '%s'",
            apart ? "#999999" : colours[series % COUNT_OF(colours)]);
    plot_write_text(drawing->out, " title ", title, "");
}

// One kind of black mark for all series, with one entry in the key.
static void write_overlay(struct drawing *drawing, enum column column, const char *style,
                          const char *title) {
    for (size_t series = 0; series < drawing->series.count; series++) {
        if (!start_curve(drawing, series, column))
            continue;
        fprintf(drawing->out, "%d with points %s linecolor 'black' title '%s'", column, style,
                title);
        title = "";
    }
}

// As arrows with flat heads, because gnuplot's own error bars blank out the mark beneath them. They
// stop above 0, which a logarithmic axis lacks.
static void write_error_bars(struct drawing *drawing, enum column column) {
    for (size_t series = 0; series < drawing->series.count; series++)
        if (start_curve(drawing, series, column))
            fprintf(drawing->out,
                    "(low = $%d > 0 ? $%d : 1e-9):(0):($%d - low) with vectors heads size screen "
                    "0.004,90 fixed linecolor 'black' notitle",
                    column + 1, column + 1, column + 2);
}

static void write_range(struct drawing *drawing, double most) {
    fprintf(drawing->out, "set yrange [0:%.3g]\n", most > 0 ? 1.08 * most : 1);
}

// As in "rows, timed".
static char *title_as(const char *series, const char *source) {
    return string_format("%s%s%s", series, *series ? ", " : "", source);
}

// Each is dotted and has open marks, in the colour of the series that it is set beside. On a bar it
// is a diamond that stands out.
static void write_timed(struct drawing *drawing) {
    bool bars = drawing->chart->axis == AXIS_NAMES;
    for (size_t series = 0; series < drawing->series.count; series++) {
        if (!start_curve(drawing, series, COLUMN_TIMED))
            continue;
        char *title =
            title_as(drawing->chart->timed_name ?: drawing->series.items[series], "timed");
        fprintf(drawing->out,
                "%d with %s linewidth 2 pointtype (on_terminal ? %zu : %d) linecolor '%s'",
                COLUMN_TIMED,
                bars ? "points pointsize 2.4" : "linespoints dashtype 3 pointsize 1.6",
                drawing->series.count + series + 1,
                bars ? 13 : open_marks[series % COUNT_OF(open_marks)],
                bars ? "#e69f00" : colours[series % COUNT_OF(colours)]);
        plot_write_text(drawing->out, " title ", title, "");
        free(title);
    }
}

static void write_simulated(struct drawing *drawing, enum column column, bool beside_timed) {
    drawing->separator = "plot ";
    for (size_t series = 0; series < drawing->series.count; series++) {
        const char *name = drawing->series.items[series];
        char *title =
            title_as(name, column == COLUMN_SIMULATED && drawing->chart->estimated ? "estimated"
                                                                                   : "simulated");
        write_series(drawing, series, column, *name && !beside_timed ? name : title);
        free(title);
    }
}

static void write_counts(struct drawing *drawing, bool overlays) {
    const struct chart *chart = drawing->chart;
    bool with_timed = chart->has_timed && !chart->share_title;
    double most = with_timed ? largest(chart, NULL, COLUMN_TIMED) : NAN;
    for (enum column column = COLUMN_PREDICTED; column <= COLUMN_MEASURED; column++)
        most = fmax(most, largest(chart, NULL, column));
    write_range(drawing, most);
    write_simulated(drawing, COLUMN_SIMULATED, with_timed);
    if (with_timed)
        write_timed(drawing);
    if (overlays || isnan(largest(chart, NULL, COLUMN_SIMULATED))) {
        write_overlay(drawing, COLUMN_PREDICTED, "pointtype 6 pointsize 2.2", "predicted");
        write_overlay(drawing, COLUMN_MEASURED, "pointtype 2 linewidth 2", "measured");
        write_error_bars(drawing, COLUMN_MEASURED);
        if (with_timed)
            write_error_bars(drawing, COLUMN_TIMED);
    }
    putc('\n', drawing->out);
}

static void write_shares(struct drawing *drawing, bool error_bars) {
    const struct chart *chart = drawing->chart;
    write_range(drawing,
                fmax(largest(chart, NULL, COLUMN_SHARE), largest(chart, NULL, COLUMN_TIMED)));
    write_simulated(drawing, COLUMN_SHARE, true);
    write_timed(drawing);
    if (error_bars)
        write_error_bars(drawing, COLUMN_TIMED);
    putc('\n', drawing->out);
}

// One wide error bar may be cut, so that it does not flatten everything else.
static void write_time_range(struct drawing *drawing) {
    const struct chart *chart = drawing->chart;
    double least = NAN, most = largest(chart, NULL, COLUMN_TIME), top = most;
    for (size_t i = 0; i < chart->point_count; i++) {
        least = fmin(least, chart->points[i].time.value);
        top = fmax(top, chart->points[i].time.high);
    }
    top = fmin(top, 1.4 * most);
    if (chart->axis == AXIS_NAMES || !(least > 0) || most < WIDEST_LINEAR_TIMES * least) {
        write_range(drawing, top);
        return;
    }
    fprintf(drawing->out, "set yrange [%.3g:%.3g]\nset logscale y\n", least / 1.5, 1.2 * top);
    drawing->separator = "set ytics (";
    for (int power = (int)floor(log10(least)); power <= log10(top); power++) {
        double tic = pow(10, power);
        fprintf(drawing->out, "%s%g, %g, %g", drawing->separator, tic, 2 * tic, 5 * tic);
        drawing->separator = ", ";
    }
    fputs(")\n", drawing->out);
}

// The marks are of the simulated machine, which need not be the one that was measured.
static void write_times(struct drawing *drawing) {
    fputs("unset arrow\nunset label\n", drawing->out);
    write_time_range(drawing);
    plot_write_text(drawing->out, "set ylabel ", drawing->chart->time_title, "\n");
    bool keyed = !is_apart(drawing, COLUMN_TIME) && drawing->series.count <= COUNT_OF(time_marks);
    fputs(keyed ? "set key at graph 0.5,1 center bottom vertical maxrows 2\n" : "unset key\n",
          drawing->out);
    drawing->separator = "plot ";
    for (size_t series = 0; series < drawing->series.count; series++)
        write_series(drawing, series, COLUMN_TIME, keyed ? drawing->series.items[series] : "");
    write_error_bars(drawing, COLUMN_TIME);
    putc('\n', drawing->out);
}

static void write_picture(struct drawing *drawing, int panels) {
    FILE *out = drawing->out;
    const struct chart *chart = drawing->chart;
    plot_write_text(out, "set ylabel ", chart->y_title, "\n");
    size_t key_rows = 1 + drawing->series.count * (chart->has_timed ? 2 : 1) / 4;
    if (panels > 1) {
        fprintf(out, "set multiplot layout 1,%d margins %.2g,0.98,%.2g,0.85 spacing %.2g", panels,
                0.16 / panels, 0.18 + 0.04 * (double)key_rows, 0.2 / panels);
        plot_write_text(out, " title ", chart->title, " font ',17'\n");
        fprintf(out, "set key at screen %g,0.02 center bottom vertical maxrows %zu Left reverse\n",
                chart->share_title ? 0.2 : 0.5, key_rows);
    } else {
        plot_write_text(out, "set title ", chart->title, " offset 0,0.7 font ',17'\n");
        bool one_curve = drawing->series.count == 1 &&
                         isnan(largest(chart, NULL, COLUMN_PREDICTED)) &&
                         isnan(largest(chart, NULL, COLUMN_MEASURED));
        fputs(one_curve && !*drawing->series.items[0]
                  ? "unset key\n"
                  : "set key outside right center Left reverse spacing 1.4\n",
              out);
    }
    write_counts(drawing, true);
    if (chart->share_title) {
        plot_write_text(out, "set key at screen 0.65,0.02\nset ylabel ", chart->share_title, "\n");
        write_shares(drawing, true);
    }
    if (!isnan(largest(chart, NULL, COLUMN_TIME)))
        write_times(drawing);
    if (panels > 1)
        fputs("unset multiplot\n", out);
}

static void write_for_terminal(struct drawing *drawing) {
    const struct chart *chart = drawing->chart;
    plot_write_text(drawing->out, "set key below width 3\nset title ", chart->y_title, "\n");
    write_counts(drawing, false);
    if (chart->share_title) {
        plot_write_text(drawing->out, "set title ", chart->share_title, "\n");
        write_shares(drawing, false);
    }
}

void chart_draw(const struct chart *chart, struct plot *plot) {
    struct drawing drawing = {.chart = chart, .out = plot->script, .least = NAN, .most = NAN};
    for (size_t i = 0; i < chart->point_count; i++)
        place_in(&drawing.series, chart->points[i].series);
    int panels = 1 + (chart->share_title != NULL) + !isnan(largest(chart, NULL, COLUMN_TIME));
    if (panels > 1)
        plot->width = panels == 2 ? 1200 : 1700;
    write_data(&drawing, plot);
    write_frame(&drawing, panels > 1);
    fputs("\nif (on_terminal) {\n", drawing.out);
    write_for_terminal(&drawing);
    fputs("} else {\n", drawing.out);
    write_picture(&drawing, panels);
    fputs("}\n", drawing.out);
    free_names(&drawing.series);
    free_names(&drawing.names);
}
