#include "plots/mountain_plot.h"

#include "base/number.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    MOST_TICS = 8,
    NAMED_STRIDE = MOUNTAIN_STRIDES - 4,
};

// Gives the highest throughput.
static double write_data(const struct mountain *mountain, FILE *data) {
    double peak = 0;
    fputs("# size (bytes), stride (bytes), measured read throughput (GB/s)\n", data);
    vector_each (row, &mountain->rows) {
        for (unsigned i = 0; i < MOUNTAIN_STRIDES; i++) {
            double throughput = mountain_throughput(row->of_stride[i]);
            fprintf(data, "%" PRIu64 " %u %.4g\n", row->size, mountain_stride(i), throughput);
            peak = fmax(peak, throughput);
        }
        putc('\n', data);
    }
    return peak;
}

static void write_size_axis(FILE *out, char axis, uint64_t largest) {
    unsigned step = number_log2(largest / MOUNTAIN_SMALLEST) / MOST_TICS + 1;
    fprintf(out, "set logscale %c 2\nset %crange [%d:%" PRIu64 "]\nset %ctics ", axis, axis,
            MOUNTAIN_SMALLEST, largest, axis);
    for (uint64_t size = MOUNTAIN_SMALLEST; size <= largest; size <<= step)
        fprintf(out, "%s'%s' %" PRIu64, size == MOUNTAIN_SMALLEST ? "(" : ", ",
                number_format_size(size).text, size);
    fputs(")\n", out);
}

// Each name stands in the middle of the sizes that its level holds.
static void name_ridges(const struct mountain *mountain, FILE *out) {
    const struct mountain_row *rows = mountain->rows.items;
    fputs("set style textbox opaque\n", out);
    for (size_t first = 0, end = 0; first < mountain->rows.count; first = end) {
        while (end < mountain->rows.count && strcmp(rows[end].fits_in, rows[first].fits_in) == 0)
            end++;
        const struct mountain_row *middle = &rows[(first + end) / 2];
        if (*middle->fits_in)
            fprintf(out, "set label '%s' at %u,%" PRIu64 ",%.4g center front boxed\n",
                    middle->fits_in, mountain_stride(NAMED_STRIDE), middle->size,
                    mountain_throughput(middle->of_stride[NAMED_STRIDE]));
    }
}

void mountain_plot_draw(const struct mountain *mountain, struct plot *plot) {
    FILE *out = plot->script;
    uint64_t largest = mountain->rows.items[mountain->rows.count - 1].size;
    double peak = write_data(mountain, plot->data);
    plot->height = 680;
    fputs("if (on_terminal) {\n", out);
    write_size_axis(out, 'x', largest);
    fputs("set title 'Read throughput (GB/s), measured'\nset xlabel 'Working set (bytes)'\n"
          "set border 3\nset tics nomirror scale 0\nset yrange [0:*]\nset key below width 3\n"
          "plot for [i in '0 3 7'] data every ::(i + 0)::(i + 0) using 1:3 with points "
          "title sprintf('stride %d', 8 * (i + 1))\n} else {\n",
          out);
    write_size_axis(out, 'y', largest);
    fprintf(out,
            "set label 'The memory mountain, measured' at screen 0.5,0.96 center font ',17'\n"
            "set xrange [%u:%u]\nset zrange [0:%.3g]\nset cbrange [0:%.3g]\n",
            mountain_stride(0), mountain_stride(MOUNTAIN_STRIDES - 1), peak, peak);
    fputs("set xtics (8, 32, 64, 96, 128) offset 1.5,-0.2\nset ytics offset -0.8,-0.5\n"
          "set xlabel 'Stride (bytes)' offset 1,-0.8\n"
          "set ylabel 'Working set (bytes)' offset -1,-1\n"
          "set zlabel 'Read throughput (GB/s), measured' rotate parallel\n"
          "set view 62,130,1.04,1\nset xyplane at 0\nset grid xtics ytics ztics vertical\n"
          "unset key\nunset colorbox\nset pm3d depthorder border linecolor rgb '#303030' linewidth "
          "0.5\n"
          "set palette defined (0 '#3b4a9c', 1 '#2a8ab0', 2 '#5cc08a', 3 '#fdf0a0')\n",
          out);
    name_ridges(mountain, out);
    fputs("splot data using 2:1:3 with pm3d\n}\n", out);
}
