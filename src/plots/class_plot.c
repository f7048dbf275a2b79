#include "plots/class_plot.h"

#include <math.h>
#include <string.h>

enum {
    COLD = 0,
    COHERENCE = CACHE_COHERENCE - CACHE_COLD,
    FIRST_HEIGHT = 4, // the column of the data, as gnuplot numbers them
    PANELS_ACROSS = 4,
    NAME_PIXELS = 13, // for each character of a bar's name
    TERMINAL_PIXELS = 880,
};

const char *const miss_class_colours[MISS_CLASSES] = {"#dbeafe", "#60a5fa", "#9a3412", "#fbbf24"};

// Gives the height of the tallest bar.
static double write_data(const struct class_plot *classes, struct plot *plot) {
    double tallest = 0;
    fputs("# panel, place, its name", plot->data);
    for (unsigned part = 0; part < MISS_CLASSES; part++)
        fprintf(plot->data, ", %s", miss_class_names[part]);
    for (const struct class_bar *bar = classes->bars; bar < classes->bars + classes->bar_count;
         bar++) {
        fprintf(plot->data, "\n%zu %zu ", bar->panel, bar->place);
        plot_write_label(plot, classes->place_names[bar->place]);
        double total = 0;
        for (unsigned part = 0; part < MISS_CLASSES; part++) {
            fprintf(plot->data, " %.6g", bar->height[part]);
            total += bar->height[part];
        }
        tallest = fmax(tallest, total);
    }
    putc('\n', plot->data);
    return tallest;
}

static unsigned classes_shown(const struct class_plot *classes) {
    for (size_t i = 0; i < classes->bar_count; i++)
        if (classes->bars[i].height[COHERENCE] > 0)
            return MISS_CLASSES;
    return COHERENCE;
}

// Names as many of the places as fit.
static void write_tics(const struct class_plot *classes, FILE *out, size_t pixels) {
    size_t longest = 0;
    for (size_t i = 0; i < classes->place_count; i++)
        if (strlen(classes->place_names[i]) > longest)
            longest = strlen(classes->place_names[i]);
    size_t step = classes->place_count * (longest + 1) * NAME_PIXELS / pixels + 1;
    bool slanted =
        step > 1 && classes->place_count * 2 * NAME_PIXELS <= pixels && pixels != TERMINAL_PIXELS;
    for (size_t i = 0; i < classes->place_count; i += slanted ? 1 : step) {
        plot_write_tic(out, i ? ", " : "set xtics scale 0 (", classes->place_names[i]);
        fprintf(out, " %zu", i);
    }
    fputs(slanted ? ") rotate by 60 right\n" : ")\n", out);
}

// Each class is a bar from 0 up to its top, and the lower classes are drawn over it.
static void write_stacks(const struct class_plot *classes, FILE *out, size_t panel, bool terminal) {
    const char *separator = "plot ";
    for (unsigned part = classes_shown(classes); part-- > 0; separator = ", \\\n     ") {
        fprintf(out, "%sdata using 2:(top(%zu, %u)) ", separator, panel, FIRST_HEIGHT + part);
        if (terminal)
            fprintf(out, "with impulses linetype %u", part + 1);
        else
            fprintf(out, "with boxes fill %s border linecolor 'black' fillcolor '%s'",
                    part == COHERENCE ? "pattern 2" : "solid", miss_class_colours[part]);
        fprintf(out, " title '%s%s'", miss_class_names[part], part == COLD ? " (compulsory)" : "");
    }
    putc('\n', out);
}

static void write_for_terminal(const struct class_plot *classes, FILE *out) {
    fputs("set tics scale 0\nset key below width 3\n", out);
    write_tics(classes, out, TERMINAL_PIXELS);
    for (size_t panel = 0; panel < classes->panel_count; panel++) {
        plot_write_text(out, "set title ", classes->y_title, "");
        if (classes->panel_count > 1)
            plot_write_text(out, ".', '.", classes->panel_titles[panel], "");
        putc('\n', out);
        write_stacks(classes, out, panel, true);
    }
}

static void write_panels(const struct class_plot *classes, struct plot *plot) {
    FILE *out = plot->script;
    size_t down = (classes->panel_count - 1) / PANELS_ACROSS + 1;
    size_t across = (classes->panel_count - 1) / down + 1;
    plot->width = across < 3 ? 1200 : 1500;
    plot->height = down == 1 ? 600 : 1000;
    write_tics(classes, out, (size_t)plot->width * 3 / 4 / across);
    fprintf(out, "set multiplot layout %zu,%zu margins 0.08,0.98,%.2f,%.2f spacing 0.04,0.16", down,
            across, 150.0 / plot->height, 1 - 90.0 / plot->height);
    plot_write_text(out, " title ", classes->title, " font ',17'\n");
    fputs("set key at screen 0.5,0.01 center bottom vertical maxrows 1 Left reverse\n", out);
    for (size_t panel = 0; panel < classes->panel_count; panel++) {
        plot_write_text(out, "set title ", classes->panel_titles[panel], "\n");
        plot_write_text(out, "set ylabel ", panel % across ? "" : classes->y_title, "\n");
        write_stacks(classes, out, panel, false);
        fputs("unset key\n", out);
    }
    fputs("unset multiplot\n", out);
}

static void write_picture(const struct class_plot *classes, struct plot *plot) {
    FILE *out = plot->script;
    fputs("set grid ytics back linetype 1 linecolor '#e0e0e0'\nset boxwidth 0.75\n", out);
    if (classes->panel_count > 1) {
        write_panels(classes, plot);
        return;
    }
    plot->width = 1100;
    write_tics(classes, out, (size_t)plot->width * 2 / 3);
    plot_write_text(out, "set title ", classes->title, " font ',17'\n");
    plot_write_text(out, "set ylabel ", classes->y_title, "\n");
    fputs("set key outside right center Left reverse samplen 2 spacing 1.3\n", out);
    write_stacks(classes, out, 0, false);
}

void class_plot_draw(const struct class_plot *classes, struct plot *plot) {
    FILE *out = plot->script;
    double tallest = write_data(classes, plot);
    fprintf(out,
            "top(panel, last) = $1 != panel || column(last) == 0 ? NaN : "
            "sum [i=%d:last] column(i)\n"
            "set border 3\nset tics nomirror out\nset xrange [-0.6:%g]\nset yrange [0:%.3g]\n",
            FIRST_HEIGHT, (double)classes->place_count - 0.4, tallest > 0 ? 1.05 * tallest : 1);
    plot_write_text(out, "set xlabel ", classes->x_title, "\n\nif (on_terminal) {\n");
    write_for_terminal(classes, out);
    fputs("} else {\n", out);
    write_picture(classes, plot);
    fputs("}\n", out);
}
