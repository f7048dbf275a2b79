#include "plots/map_plot.h"

#include "base/text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

// In pixels. A panel has two for each cell of the largest grid.
enum {
    PANEL = 2 * GRID_MAX_SIDE,
    LEFT = 100,
    ABOVE = 75,
    BELOW = 65,
    HEADING = 45,
    SCALE = 140,
};

enum {
    PANELS_ACROSS = 3,
    MOST_OUTLINED = 100, // cells each way
    MOST_TICS = 8,
    TERMINAL_SIDE = 64,
    NAME_COLUMNS = 44,
};

static void write_data(const struct grid *grid, struct plot *plot) {
    fputs("# ", plot->data);
    plot_write_label(plot, grid->array->name);
    fputs(": the column and row of a cell's centre, and its miss rate in %\n", plot->data);
    for (size_t i = 0; i < grid->rows * grid->columns; i++) {
        size_t row = i / grid->columns, column = i % grid->columns;
        fprintf(plot->data, "%.15g %.15g ", ((double)column + 0.5) * (double)grid->cell_width - 0.5,
                (double)grid->first_row + ((double)row + 0.5) * (double)grid->cell_height - 0.5);
        if (grid->cells[i].touched)
            fprintf(plot->data, "%.4g\n", 100 * grid_miss_rate(&grid->cells[i]));
        else
            fputs("NaN\n", plot->data);
    }
    fputs("\n\n", plot->data);
}

// The caller frees these two.
static char *describe_misses(const struct grid *grid) {
    const struct mapped_array *array = grid->array;
    return string_format("%s in %s", text_counted(array->misses, "miss").text,
                         text_counted(array->accesses, "access").text);
}

static char *describe_axis(const char *name, uint64_t cell) {
    return cell == 1 ? string_copy(name) : string_format("%s (%" PRIu64 " to a cell)", name, cell);
}

static char character_of(const struct grid_cell *cell) {
    double rate = grid_miss_rate(cell);
    return *(!cell->touched ? " " : rate == 0 ? "." : rate <= 0.25 ? ":" : rate < 0.75 ? "o" : "#");
}

// Lines are counted from the top, and the terminal's height is known only at the end. Frees `text`.
static void write_line(FILE *out, int *line, char *text) {
    plot_write_text(out, "set label ", text, "");
    fprintf(out, " at screen 0,1 offset character 0,%d\n", -(*line)++);
    free(text);
}

static void write_characters(FILE *out, const struct grid *whole, int *line) {
    struct grid grid = grid_shrink(whole, TERMINAL_SIDE);
    char *name = text_fit(grid.array->name, NAME_COLUMNS / 2), *misses = describe_misses(&grid);
    write_line(out, line, string_format("%s: %s", name, misses));
    if (grid.cell_width > 1 || grid.cell_height > 1)
        write_line(out, line,
                   string_format("Each character is %" PRIu64 " rows by %" PRIu64 " columns",
                                 grid.cell_height, grid.cell_width));
    for (size_t row = 0; row < grid.rows; row++) {
        char cells[TERMINAL_SIDE + 1] = "";
        for (size_t column = 0; column < grid.columns; column++)
            cells[column] = character_of(grid_cell_at(&grid, row, column));
        write_line(
            out, line,
            string_format("%6" PRIu64 " |%s|", grid.first_row + row * grid.cell_height, cells));
    }
    free(name);
    free(misses);
    grid_free(&grid);
}

static void write_for_terminal(const struct grid *grids, size_t count, const char *metric,
                               struct plot *plot) {
    int line = 0;
    write_line(
        plot->script, &line,
        string_format("%s, simulated:   . none   : up to 25%%   o more   # from 75%%", metric));
    for (size_t i = 0; i < count; i++)
        write_characters(plot->script, &grids[i], &line);
    plot->terminal_lines = line + 4;
    fputs("unset border\nunset tics\nplot [0:1][0:1] 2 notitle\n", plot->script);
}

// `share` is that of a whole panel's side.
static void write_axis(FILE *out, char axis, const char *name, uint64_t first, uint64_t length,
                       uint64_t cell, double share) {
    uint64_t step = 1,
             most = (uint64_t)(share * (first + length < 100000 ? MOST_TICS : MOST_TICS / 2)) + 1;
    while (length / step >= most)
        step *= 2;
    double near = (double)first - 0.5, far = near + (double)length;
    char *title = describe_axis(name, cell);
    fprintf(out, "set %crange [%.15g:%.15g]\nset %ctics %" PRIu64 ".0\nset %clabel '%s'\n", axis,
            axis == 'x' ? near : far, axis == 'x' ? far : near, axis, step, axis, title);
    free(title);
}

// Of height to width. Elements are square, unless that would leave a sliver.
static double ratio_of(const struct grid *grid) {
    return fmax(1.0 / 3, fmin((double)grid->row_count / (double)grid->shape.row, 3));
}

static void place_panel(const struct grid *grid, const struct plot *plot, int left, int top) {
    double ratio = ratio_of(grid);
    double width = PANEL * fmin(1, 1 / ratio), height = PANEL * fmin(1, ratio);
    double margin = left + floor((PANEL - width) / 2);
    fprintf(plot->script,
            "set lmargin at screen %.6f\nset rmargin at screen %.6f\n"
            "set tmargin at screen %.6f\nset bmargin at screen %.6f\n",
            margin / plot->width, (margin + width) / plot->width, 1 - (double)top / plot->height,
            1 - (top + height) / plot->height);
}

static void write_panel(const struct grid *grid, size_t index, FILE *out) {
    char *name = text_fit(grid->array->name, NAME_COLUMNS), *misses = describe_misses(grid);
    plot_write_text(out, "set title ", name, ".\"\\n\".");
    plot_write_text(out, "", misses, " offset 0,-0.3\n");
    free(name);
    free(misses);
    write_axis(out, 'x', "Column", 0, grid->shape.row, grid->cell_width,
               fmin(1, 1 / ratio_of(grid)));
    write_axis(out, 'y', "Row", grid->first_row, grid->row_count, grid->cell_height,
               fmin(1, ratio_of(grid)));
    bool outlined = grid->rows <= MOST_OUTLINED && grid->columns <= MOST_OUTLINED;
    fprintf(out, "plot data index %zu using ", index);
    if (outlined || grid->rows == 1 || grid->columns == 1) // an image needs two each way
        fprintf(out,
                "1:(valid(3) ? $2 : NaN):(%.15g):(%.15g):3 with boxxyerror fill solid %s fillcolor "
                "palette\n",
                (double)grid->cell_width / 2, (double)grid->cell_height / 2,
                outlined ? "border linecolor 'white' linewidth 0.5" : "noborder");
    else
        fputs("1:2:3 with image\n", out);
}

// In %: 100, unless all rates are so low that they would look alike.
static double top_of_scale(const struct grid *grids, size_t count) {
    double highest = 0, top = 100;
    for (const struct grid *grid = grids; grid < grids + count; grid++)
        for (size_t i = 0; i < grid->rows * grid->columns; i++)
            highest = fmax(highest, 100 * grid_miss_rate(&grid->cells[i]));
    while (highest > 0 && highest <= top / 4)
        top /= 2;
    return top;
}

static void write_picture(const struct grid *grids, size_t count, const char *title,
                          const char *metric, struct plot *plot) {
    FILE *out = plot->script;
    int down = (int)(count - 1) / PANELS_ACROSS + 1, across = (int)(count - 1) / down + 1;
    plot->width = across * (LEFT + PANEL) + SCALE;
    plot->height = HEADING + down * (ABOVE + PANEL + BELOW);
    fprintf(out,
            "unset key\nset tics out nomirror scale 0.5\nset format xy '%%.0f'\n"
            "set palette defined (0 '#cfe3f5', 4 '#f3d27e', 15 '#f2a441', 50 '#d9541e', 100 "
            "'#3d0a12')\n"
            "set cbrange [0:%g]\nset cblabel '%s (%% of accesses), simulated' offset 1\n"
            "set colorbox vertical user origin screen %.4f,%.4f size screen %.4f,%.4f\n",
            top_of_scale(grids, count), metric, 1 - (SCALE - 25.0) / plot->width,
            (double)BELOW / plot->height, 22.0 / plot->width, (double)PANEL / plot->height);
    plot_write_text(out, "set multiplot title ", title, " font ',17'\n");
    for (int i = 0; i < (int)count; i++) {
        place_panel(&grids[i], plot, LEFT + i % across * (LEFT + PANEL),
                    HEADING + ABOVE + i / across * (ABOVE + PANEL + BELOW));
        write_panel(&grids[i], (size_t)i, out);
        fputs("unset colorbox\n", out);
    }
    fputs("unset multiplot\n", out);
}

void map_plot_draw(const struct grid *grids, size_t count, const char *title, const char *metric,
                   struct plot *plot) {
    for (size_t i = 0; i < count; i++)
        write_data(&grids[i], plot);
    fputs("if (on_terminal) {\n", plot->script);
    write_for_terminal(grids, count, metric, plot);
    fputs("} else {\n", plot->script);
    write_picture(grids, count, title, metric, plot);
    fputs("}\n", plot->script);
}
