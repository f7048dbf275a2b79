#include "plots/calibration_plot.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const struct calibration_panel {
    enum probe_kind probe;
    const char *title, *x_title, *y_title;
    const char *key;   // whose value is marked on the x axis
    unsigned tic_step; // a factor; or 0, for a linear axis
    const char *place; // its origin and size, in parts of the picture
} panels[] = {
    {PROBE_SIZE, "Latency, measured", "Working set (bytes)", "ns a load", "l3.size", 4,
     "origin 0,0.5; set size 0.666,0.5"},
    {PROBE_CHAINS, "Parallel misses", "Independent chains", "ns a load", "memory.parallel_misses",
     2, "origin 0.666,0.5; set size 0.333,0.5"},
    {PROBE_FILLER, "Reorder window", "Instructions apart", "ns for two misses", "core.window", 0,
     "origin 0,0; set size 0.333,0.5"},
    {PROBE_STRIDE, "Prefetching by stride", "Stride (bytes)", "ns a load", "prefetcher.stride", 8,
     "origin 0.333,0; set size 0.333,0.5"},
    {PROBE_STREAMS, "Prefetching of streams", "Streams at once", "ns a load", "prefetcher.streams",
     4, "origin 0.666,0; set size 0.333,0.5"},
};

static void write_x_axis(const struct calibration_panel *panel, uint64_t first, uint64_t last,
                         FILE *out) {
    if (!panel->tic_step) {
        fprintf(out, "unset logscale x\nset xrange [0:%" PRIu64 "]\nset xtics 0,256\n", last);
        return;
    }
    fprintf(out, "set logscale x 2\nset xrange [%g:%g]\nset xtics ", (double)first / 1.2,
            (double)last * 1.2);
    for (uint64_t x = first; x <= last + PROBE_LINE; x *= panel->tic_step)
        fprintf(out, "%s'%s' %" PRIu64, x == first ? "(" : ", ", number_format_size(x).text, x);
    fputs(")\n", out);
}

static void mark(const char *name, uint64_t x, bool to_left, FILE *out) {
    fprintf(out,
            "set arrow from %1$" PRIu64 ",graph 0 to %1$" PRIu64 ",graph 1 nohead dashtype 2 "
            "linecolor rgb '#606060'\n"
            "set label '%2$s %3$s' at %1$" PRIu64 ",graph 1 %4$s offset %5$g,-0.8 front\n",
            x, name, number_format_size(x).text, to_left ? "right" : "left", to_left ? -0.7 : 0.7);
}

static void write_marks(const struct calibration_panel *panel, const struct host_timing *timing,
                        double middle, FILE *out) {
    fputs("unset arrow\nunset label\n", out);
    if (panel->probe == PROBE_SIZE) {
        middle = 16 * (double)timing->machine.caches[LEVEL_L2].size; // clear of that one's mark
        mark("l1d", timing->machine.caches[LEVEL_L1D].size, true, out);
        mark("l2", timing->machine.caches[LEVEL_L2].size, true, out);
    }
    uint64_t x;
    if (!key_list_has(&timing->unmeasured, panel->key) &&
        number_parse_size(machine_get_named(&timing->machine, panel->key).text, &x,
                          &(struct error){0}) &&
        x)
        mark(panel->probe == PROBE_SIZE ? "effective l3" : strchr(panel->key, '.') + 1, x,
             (double)x > middle, out);
}

// Gives whether it had a curve to draw, as the next block of the data.
static bool draw_panel(const struct calibration_panel *panel, const struct host_timing *timing,
                       unsigned block, struct plot *plot) {
    const struct timings *timings = &timing->timings;
    size_t count = timings->of[panel->probe].count;
    if (count < 2)
        return false;
    const struct timing_point *points = timings->of[panel->probe].items;
    double most = 0;
    fprintf(plot->data, "# %s, measured %s\n", panel->x_title, panel->y_title);
    for (size_t i = 0; i < count; i++) {
        double ns = timings_at(timings, panel->probe, points[i].x);
        fprintf(plot->data, "%" PRIu64 " %.4g\n", points[i].x, ns);
        most = fmax(most, ns);
    }
    fputs("\n\n", plot->data);
    double miss = timings_at(timings, PROBE_CHAINS, 1);
    bool beside_miss =
        (panel->probe == PROBE_STRIDE || panel->probe == PROBE_STREAMS) && !isnan(miss);
    most = beside_miss ? fmax(most, miss) : most;
    FILE *out = plot->script;
    uint64_t first = points[0].x, last = points[count - 1].x;
    if (panel->probe == PROBE_SIZE)
        fprintf(out, "set logscale y\nset yrange [*:%.4g]\n", 2.5 * most);
    else
        fprintf(out, "unset logscale y\nset yrange [0:%.4g]\n", 1.25 * most);
    write_x_axis(panel, first, last, out);
    write_marks(panel, timing,
                panel->tic_step ? sqrt((double)first * (double)last) : (double)last / 2, out);
    if (beside_miss)
        fprintf(out,
                "set arrow from graph 0,first %1$.4g to graph 1,first %1$.4g nohead\n"
                "set label 'not prefetched' at graph 0,first %1$.4g offset 0.7,-0.6\n",
                miss);
    fprintf(out,
            "if (!on_terminal) { set %s }\nset title '%s'\nset xlabel '%s'\nset ylabel '%s'\n"
            "plot data index %u with linespoints pointtype 7 pointsize 0.6 linewidth 2 "
            "linecolor rgb '#2a5aa0'\n",
            panel->place, panel->title, panel->x_title, panel->y_title, block);
    return true;
}

void calibration_plot_draw(const struct host_timing *timing, struct plot *plot) {
    plot->width = 1280;
    plot->height = 760;
    fputs("unset key\nset border 3\nset tics nomirror out\nunset mxtics\n"
          "if (on_terminal) { set tics scale 0 } else { set grid ytics; set multiplot }\n",
          plot->script);
    unsigned block = draw_panel(&panels[0], timing, 0, plot);
    fputs("if (!on_terminal) {\n", plot->script);
    for (size_t i = 1; i < COUNT_OF(panels); i++)
        block += draw_panel(&panels[i], timing, block, plot);
    fputs("unset multiplot\n}\n", plot->script);
}
