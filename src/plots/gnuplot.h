// Draws with gnuplot, into a file or a string.
//
//     struct plot plot;
//     plot_begin(&plot);
//     fputs("set logscale x 2\nplot data using 1:2 with linespoints\n", plot.script);
//     fprintf(plot.data, "%d %g\n", size, rate);
//     plot_save(&plot, "rate.svg", &error);
//     plot_free(&plot);
//
// The script sets no terminal and no output. It finds its data under the variable `data`, and the
// variable `on_terminal` is 1 when it draws with characters. Text has no markup ("noenhanced").
// Users' text must go through plot_write_text or plot_write_tic in the script, and plot_write_label
// in the data.
#pragma once

#include "base/error.h"

#include <stdio.h>

enum plot_format {
    PLOT_SVG,
    PLOT_PNG,
    PLOT_PDF,
    PLOT_TERMINAL,
};

// It must not be moved between plot_begin and plot_free.
struct plot {
    FILE *script, *data;
    int width, height; // in pixels; plot_begin sets a size that suits a slide
    int terminal_lines;
    char *script_text, *data_text;
    size_t script_size, data_size;
};

void plot_begin(struct plot *plot);
void plot_free(struct plot *plot);
// Writes text as one quoted column of the data.
void plot_write_label(struct plot *plot, const char *text);
// Writes text as a string constant of the script, between two pieces of a command.
void plot_write_text(FILE *script, const char *before, const char *text, const char *after);
// The same for a label in "set xtics (...)", which gnuplot takes as a format. A long one is cut.
void plot_write_tic(FILE *script, const char *before, const char *text);

bool gnuplot_is_installed(void);

// Says, before long work, whether `path` ends in .svg, .png, .pdf or .txt and can be written, and
// whether its script and data would replace only earlier ones.
bool plot_check(const char *path, struct error *error);
// For NAME.svg, writes the script NAME.gp and its data NAME.dat, and then the picture. If gnuplot
// is missing, it fails after writing the first two, and the message says so. Commands should then
// pass it to notice() and go on.
bool plot_save(struct plot *plot, const char *path, struct error *error);
// The picture itself, with a zero byte after it. `size` may be NULL. The caller frees it.
char *plot_render(struct plot *plot, enum plot_format format, size_t *size, struct error *error);
