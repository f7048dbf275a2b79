// Counts span many orders of magnitude, and 5% would be invisible on axes that held them all. So
// each row has a line of its own, on which the simulated count is 1.
#include "plots/comparison_plot.h"

#include "base/text.h"

#include <math.h>

enum {
    MOST_ROWS = 24,
    LONGEST_LABEL = 40,
};

static const double least_share = 0.01; // a ratio to less would show only noise

static const char script[] =
    "set title 'Measured against simulated'\n"
    "set xlabel 'measured / simulated, with its 95% interval'\n"
    "set logscale x\n"
    "set format x '%g'\n"
    "set ytics scale 0\n"
    "if (on_terminal) { set key below; set errorbars small; set grid xtics } else {\n"
    "    set grid ytics noxtics\n"
    "    set bmargin 6\n"
    "    set key at screen 0.5, screen 0.01 center bottom horizontal maxrows 1 samplen 2 reverse "
    "Left\n"
    "    set arrow from 1, graph 0 to 1, graph 1 nohead back linecolor 'gray40'\n"
    "}\n"
    "only(verdict, x) = strcol(7) eq verdict ? x : NaN\n"
    "plot data using (on_terminal ? NaN : 1):0:5:6:($0-0.3):($0+0.3):ytic(1) with boxxyerror \\\n"
    "         fillstyle solid noborder linecolor 'gray85' title (on_terminal ? '' : 'tolerance'), "
    "\\\n"
    "     data using 2:0:3:4:ytic(1) with xerrorbars pointtype -1 linecolor 'black' notitle, \\\n"
    "     for [i=1:4] data using (only(word(verdicts, i), $2)):0 with points \\\n"
    "         pointtype int(word(shapes, i)) pointsize 1.4 linecolor rgb word(colours, i) \\\n"
    "         title word(verdicts, i)\n";

// A logarithmic axis has no 0, so such a count stands at its left end.
static void write_row(struct plot *plot, const struct comparison_row *row, double least) {
    const char *name = row->name ? row->name : row->is_share ? "all loads" : row->event;
    const char *remark = comparison_row_is_estimate(row)              ? "estimated time"
                         : row->measured.value == 0 && !row->is_share ? "measured 0"
                         : row->cpu || row->is_share                  ? row->metric
                                                                      : NULL;
    char *whole = remark ? string_format("%s (%s)", name, remark) : string_copy(name);
    char *label = text_fit(whole, LONGEST_LABEL);
    struct tolerated limits = isnan(row->tolerance)
                                  ? (struct tolerated){row->simulated, row->simulated}
                                  : comparison_row_limits(row, row->simulated);
    plot_write_label(plot, label);
    fprintf(plot->data, " %g %g %g %g %g %s\n", fmax(least, row->measured.value / row->simulated),
            fmax(least, row->measured.low / row->simulated),
            fmax(least, row->measured.high / row->simulated),
            fmax(least / 10, limits.least / row->simulated), limits.most / row->simulated,
            verdict_name(row->verdict));
    free(label);
    free(whole);
}

// Ticks that read well whether the ratios span a few percent or a thousandfold.
static void write_axis(struct plot *plot, double least, double most) {
    double reach = fmax(1 / least, most);
    fprintf(plot->script, "set xrange [%g:%g]\n", least, most);
    fputs(reach < 1.6  ? "set xtics (0.7, 0.8, 0.9, 1, 1.1, 1.2, 1.4)\n"
          : reach < 15 ? "set xtics (0.1, 0.2, 0.5, 0.7, 1, 1.5, 2, 5, 10)\n"
                       : "set xtics 10\n",
          plot->script);
}

bool plot_comparison(struct plot *plot, const struct comparison *comparison) {
    const struct comparison_row *rows[MOST_ROWS];
    size_t count = 0;
    double least = 0.9, most = 1.1;
    vector_each (row, &comparison->rows)
        if (count < (row->is_share ? MOST_ROWS / 2 : MOST_ROWS) &&
            row->simulated > (row->is_share ? least_share : 0) && row->measured.value >= 0) {
            rows[count++] = row;
            double low = fmax(row->measured.low, row->measured.value / 10) / row->simulated;
            least = fmin(least, low > 0 ? low : 0.01);
            most = fmax(most, row->measured.high / row->simulated);
        }
    double margin = pow(most / least, 0.1);
    fputs("# row ratio low high tolerated-from tolerated-to verdict\n", plot->data);
    for (size_t i = 0; i < count; i++)
        write_row(plot, rows[i], least);
    write_axis(plot, least / margin, most * margin);
    fprintf(plot->script,
            "set yrange [%zu - 0.4:-0.6]\n"
            "verdicts = 'agrees explained diverges inconclusive'\n"
            "shapes = '7 13 5 6'\n"
            "colours = '#009e73 #0072b2 #d55e00 #555555'\n%s",
            count, script);
    return count > 0;
}
