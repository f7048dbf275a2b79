#include "base/output.h"
#include "cli/options/figures.h"
#include "cli/options/options.h"
#include "cli/terminal/message.h"
#include "cli/terminal/progress.h"
#include "cli/terminal/table.h"
#include "counters/calibration/host_timing.h"
#include "plots/calibration_plot.h"

#include <inttypes.h>
#include <string.h>

enum {
    KEY_SECONDS = 256,
    DEFAULT_SECONDS = 15,
    MOST_SECONDS = 600,
};

static error_t parse(int key, char *argument, struct argp_state *state) {
    if (key != KEY_SECONDS)
        return ARGP_ERR_UNKNOWN;
    char *end;
    double *seconds = state->input;
    *seconds = strtod(argument, &end);
    if (*end || !(*seconds > 0 && *seconds <= MOST_SECONDS))
        refuse("--seconds must be a number above 0 and at most %d, not '%.60s'", MOST_SECONDS,
               argument);
    return 0;
}

static const struct argp_option own_options[] = {
    {"seconds", KEY_SECONDS, "S", 0, "Repeat the probes for S seconds, not 15", 0},
    {0},
};
static const struct argp seconds_argp = {.options = own_options, .parser = parse};

static void show_progress(double share_done) {
    progress_show("probing: %.0f%% done", 100 * share_done);
}

static void add_row(struct table *table, const struct host_timing *timing,
                    const struct timing_key *key, const char *stand_in) {
    table_text(table, key->name);
    table_text(table, machine_get_named(&timing->machine, key->name).text);
    table_text(table, key->unit);
    table_text(table, key->meaning);
    if (key_list_has(&timing->unmeasured, key->name))
        table_note(table, "not measured: the probe found nothing, so this is %s", stand_in);
}

static void print_table(const struct host_timing *timing) {
    puts("Measured on this computer");
    struct table table = {0};
    table_column(&table, "key", COLUMN_WORD);
    table_column(&table, "value", COLUMN_NUMBER);
    table_column(&table, "", COLUMN_WORD);
    table_column(&table, "meaning", COLUMN_WORD);
    for (const struct timing_key *key = timing_keys; key->name; key++)
        if (machine_needs_timing_key(&timing->machine, key->name))
            add_row(&table, timing, key, "generic's");
    if (timing->listed_l3) {
        char *meaning = string_format("what one core gets of the %s",
                                      number_format_size(timing->listed_l3).text);
        add_row(&table, timing, &(struct timing_key){"l3.size", "bytes", meaning}, "the whole");
        free(meaning);
    }
    add_row(&table, timing, &(struct timing_key){"memory.huge", "", "which memory gets 2M pages"},
            "");
    add_row(&table, timing,
            &(struct timing_key){"memory.split_huge", "", "the TLBs hold those as small ones"}, "");
    table_print(&table, stdout);
}

static void print_load_times(const struct machine *machine) {
    static const char *const names[CACHE_LEVELS] = {NULL, "L1", "L2", "L3"};
    double ns = 0, frequency = machine->timing.frequency;
    fputs("\nA load takes", stdout);
    for (enum cache_level level = LEVEL_L1D; level < CACHE_LEVELS; level++)
        if (machine_has_cache(machine, level))
            printf(" %.1f%s from %s,", ns += machine->caches[level].latency / frequency,
                   level == LEVEL_L1D ? " ns" : "", names[level]);
    printf(" and %.0f from memory.\n", ns + machine->memory_latency / frequency);
}

static void write_csv(FILE *out, const void *source) {
    const struct timings *timings = source;
    fputs("probe,x,windows,measured_least_ns,measured_median_ns\n", out);
    for (enum probe_kind probe = 0; probe < PROBE_COUNT; probe++)
        vector_each (point, &timings->of[probe])
            fprintf(out, "%s,%" PRIu64 ",%zu,%.4g,%.4g\n", probe_names[probe], point->x,
                    point->windows.count, point->windows.items[0],
                    point->windows.items[point->windows.count / 2]);
}

static bool is_standard_output(const char *path) {
    return path && strcmp(path, "-") == 0;
}

static bool save(const struct host_timing *timing, const char *path, struct error *error) {
    struct output output;
    if (!output_open(&output, path, error))
        return false;
    host_timing_write(timing, output.file);
    return output_close(&output, error);
}

static int run_calibrate(const struct command *command, int argc, char **argv) {
    double seconds = DEFAULT_SECONDS;
    struct output_options output = {0};
    struct figure_options figures = {0};
    command_expect(command,
                   command_parse(command, argc, argv, {&seconds_argp, &seconds},
                                 {&output_argp, &output}, {&figure_argp, &figures}),
                   0, 0);
    int piped = is_standard_output(output.path) + is_standard_output(figures.csv);
    if (piped + figures.plot_on_terminal > 1)
        refuse("only one of -o, --csv and --plot can write to standard output");
    if (output.path && figures.csv && strcmp(output.path, figures.csv) == 0)
        refuse("-o and --csv name the same file");
    struct host_timing timing;
    struct error error;
    bool measured =
        host_timing_measure(seconds, output.quiet ? NULL : show_progress, &timing, &error);
    progress_clear();
    if (!measured)
        return fail(&error);

    if (!output.quiet && !piped) {
        print_table(&timing);
        print_load_times(&timing.machine);
    }
    bool delivered = !output.path || save(&timing, output.path, &error);
    if (!delivered)
        fail(&error);
    delivered &= deliver_csv(&figures, write_csv, &timing.timings);
    struct plot plot;
    plot_begin(&plot);
    calibration_plot_draw(&timing, &plot);
    delivered &= deliver_plot(&plot, &figures, stdout);
    host_timing_free(&timing);
    return delivered ? 0 : EXIT_OWN_ERROR;
}

COMMAND(calibrate, .rank = 115, .run = run_calibrate,
        .summary = "Measure this computer's latencies, and write a machine file",
        .description =
            "Times small loops to find the latency and bandwidth of each level, the cost "
            "of a page walk, the reach of the prefetchers and the speed of the core. "
            "Nothing is simulated, and no counters are needed. -o saves them with the "
            "geometry, for --machine. Run it while the computer is otherwise idle.",
        .examples = "cachecheck calibrate -o here.ini --plot here.svg\n"
                    "cachecheck calibrate --seconds 2");
