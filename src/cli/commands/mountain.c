#include "cli/options/figures.h"
#include "cli/options/measuring.h"
#include "cli/options/options.h"
#include "cli/terminal/message.h"
#include "cli/terminal/progress.h"
#include "cli/terminal/table.h"
#include "plots/mountain_plot.h"

#include <inttypes.h>
#include <string.h>

enum {
    KEY_LARGEST = 256,
    DEFAULT_ROUNDS = 5,
    MOST_ROUNDS = 1000,
};

static error_t parse(int key, char *argument, struct argp_state *state) {
    struct mountain_request *request = state->input;
    struct error error;
    if (key == 'r')
        request->rounds = (unsigned)parse_count("-r", argument, MOST_ROUNDS);
    else if (key != KEY_LARGEST)
        return ARGP_ERR_UNKNOWN;
    else if (!number_parse_size(argument, &request->largest, &error))
        refuse("--largest: %s", error.message);
    return 0;
}

static const struct argp_option own_options[] = {
    {"largest", KEY_LARGEST, "SIZE", 0,
     "The largest working set; by default four times the last cache, from 64M to 512M", 0},
    {"repeat", 'r', "N", 0, "Time every point in N rounds, not 5; the median counts", 0},
    {0},
};
static const struct argp mountain_argp = {.options = own_options, .parser = parse};

static void show_progress(double share_done) {
    progress_show("measuring: %.0f%% done", 100 * share_done);
}

static void print_table(const struct mountain *mountain) {
    static const unsigned shown[] = {0, 1, 2, 3, 5, 7, 11, 15};
    paragraph(stdout, "",
              "Read throughput in GB/s, measured on this computer with loads of %d bytes, by the "
              "size of the working set and the stride in bytes",
              MOUNTAIN_WORD);
    struct table table = {0};
    table_column(&table, "size", COLUMN_NUMBER);
    table_column(&table, "fits in", COLUMN_WORD);
    for (size_t i = 0; i < COUNT_OF(shown); i++)
        table_column(&table, number_format_size(mountain_stride(shown[i])).text, COLUMN_NUMBER);
    vector_each (row, &mountain->rows) {
        table_text(&table, number_format_size(row->size).text);
        table_text(&table, row->fits_in);
        for (size_t i = 0; i < COUNT_OF(shown); i++)
            table_format(&table, "%.1f", mountain_throughput(row->of_stride[shown[i]]));
    }
    table_print(&table, stdout);
}

static void write_csv(FILE *out, const void *source) {
    const struct mountain *mountain = source;
    fputs("size,stride,loads,measured_seconds,measured_gb_per_second\n", out);
    vector_each (row, &mountain->rows)
        for (unsigned i = 0; i < MOUNTAIN_STRIDES; i++)
            fprintf(out, "%" PRIu64 ",%u,%" PRIu64 ",%.6g,%.6g\n", row->size, mountain_stride(i),
                    row->of_stride[i].loads, row->of_stride[i].seconds,
                    mountain_throughput(row->of_stride[i]));
}

static int run_mountain(const struct command *command, int argc, char **argv) {
    struct mountain_request request = {mountain_default_size(), DEFAULT_ROUNDS, NULL};
    struct figure_options figures = {0};
    bool quiet = false;
    command_expect(command,
                   command_parse(command, argc, argv, {&mountain_argp, &request},
                                 {&figure_argp, &figures}, {&quiet_argp, &quiet}),
                   0, 0);
    request.progress = quiet ? NULL : show_progress;
    keep_to_performance_cores(quiet);
    struct mountain mountain;
    struct error error;
    bool measured = mountain_measure(&request, &mountain, &error);
    progress_clear();
    if (!measured)
        return fail(&error);

    if (!quiet && !(figures.csv && strcmp(figures.csv, "-") == 0))
        print_table(&mountain);
    bool delivered = deliver_csv(&figures, write_csv, &mountain);
    struct plot plot;
    plot_begin(&plot);
    mountain_plot_draw(&mountain, &plot);
    delivered &= deliver_plot(&plot, &figures, stdout);
    mountain_free(&mountain);
    return delivered ? 0 : EXIT_OWN_ERROR;
}

COMMAND(mountain, .rank = 63, .run = run_mountain,
        .summary = "Measure the memory mountain: read throughput by size and stride",
        .description = "Times a loop that reads an array, for sizes from 8K to beyond the last "
                       "cache and strides from 8 to 128 bytes. Nothing is simulated, and no "
                       "counters are needed. Other work on the computer lowers the results.",
        .examples = "cachecheck mountain --plot mountain.svg\n"
                    "cachecheck mountain --largest 16M -r 20 --csv mountain.csv");
