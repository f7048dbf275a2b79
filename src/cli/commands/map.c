#include "cli/arrays/map_report.h"
#include "cli/options/simulation.h"
#include "cli/options/title.h"
#include "cli/profile/summary.h"
#include "cli/terminal/message.h"

#include <string.h>

enum {
    KEY_ARRAY = 256,
    KEY_ROW,
    KEY_ELEMENT,
    KEY_LEVEL,
    LONGEST_ROW = 1 << 30, // and the largest element
};

typedef VECTOR(uint64_t) length_list;

struct map_options {
    VECTOR(char *) names;
    VECTOR(struct census_range) ranges;
    length_list rows, elements;
    const char *level;
};

// Commas part the names, except among a template's or a function's arguments.
static void add_names(struct map_options *options, const char *list) {
    for (const char *end = list;; list = ++end) {
        for (int depth = 0; *end && (*end != ',' || depth); end++)
            depth += (*end == '<' || *end == '(') - (*end == '>' || *end == ')');
        list += strspn(list, " ");
        if (end == list)
            refuse("--array has an empty name");
        if (options->names.count == ARRAYS_MAX)
            refuse("a map has at most %d arrays", ARRAYS_MAX);
        char *name = *vector_push(&options->names, string_format("%.*s", (int)(end - list), list));
        struct error error;
        if (array_is_range(name) &&
            !array_parse_range(name, vector_push(&options->ranges, (struct census_range){0}),
                               &error))
            refuse("--array: %s", error.message);
        if (!*end)
            return;
    }
}

static void add_lengths(length_list *lengths, const char *option, const char *list) {
    char *copy = string_copy(list), *rest = copy;
    for (const char *item; (item = strsep(&rest, ","));) {
        uint64_t length;
        struct error error;
        if (!number_parse_size(item, &length, &error) || !length || length > LONGEST_ROW)
            refuse("%s takes whole numbers from 1 to 1G, not '%s'", option, item);
        vector_push(lengths, length);
    }
    free(copy);
}

static error_t parse(int key, char *argument, struct argp_state *state) {
    struct map_options *options = state->input;
    if (key == KEY_ARRAY)
        add_names(options, argument);
    else if (key == KEY_ROW)
        add_lengths(&options->rows, "--row", argument);
    else if (key == KEY_ELEMENT)
        add_lengths(&options->elements, "--element", argument);
    else if (key == KEY_LEVEL)
        options->level = argument;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp_option own_options[] = {
    {"array", KEY_ARRAY, "NAME,...", 0,
     "A variable, the FILE:LINE that allocates a heap block, or addresses as START+SIZE or "
     "START..END. The default is the three that miss most",
     0},
    {"row", KEY_ROW, "N,...", 0, "The elements in a row: of all arrays, or of each that is named",
     0},
    {"element", KEY_ELEMENT, "BYTES,...", 0, "The size of an element, likewise", 0},
    {"level", KEY_LEVEL, "LEVEL", 0, "Whose misses: l1d (the default), l2, l3, dtlb or stlb", 0},
    {0},
};
static const struct argp map_argp = {.options = own_options, .parser = parse};

static void check_lengths(const length_list *lengths, const char *option, size_t names) {
    if (lengths->count > 1 && lengths->count != names)
        refuse("%s has %zu values; give one, or one for each name in --array", option,
               lengths->count);
}

static void count_words(struct census_range *range, unsigned word) {
    uint64_t end;
    if (__builtin_mul_overflow(range->start + range->size, word, &end))
        refuse("--array: with --word, a range passes the last address");
    range->start *= word;
    range->size *= word;
}

static uint64_t length_for(const length_list *lengths, const struct mapped_array *array) {
    return lengths->count ? lengths->items[lengths->count > 1 ? array->wanted : 0] : 0;
}

static enum metric choose_metric(const char *level, const struct machine *machine) {
    static const char *const levels[] = {"l1d", "l2", "l3", "dtlb", "stlb", NULL};
    enum cache_level first = machine_first_data_level(machine);
    level = level ? levels[option_choice("--level", level, levels)]
                  : cache_level_names[first == CACHE_LEVELS ? LEVEL_L1D : first];
    char name[32];
    enum metric metric;
    snprintf(name, sizeof name, "%s.misses", level);
    if (!metric_find(name, &metric) || !metric_exists(metric, machine, false))
        refuse("the machine has no %s", level);
    return metric;
}

static bool report_arrays(const struct map_options *own, struct map_report *report,
                          struct census *census, const struct figure_options *figures, bool quiet) {
    array_list arrays;
    struct error error;
    if (!quiet)
        print_heading(stderr, census->simulation.profile, report->title);
    if (!arrays_choose(census, own->names.items, own->names.count, &arrays, &error))
        return !fail(&error);
    vector_each (array, &arrays) {
        struct array_shape given = {.element = length_for(&own->elements, array),
                                    .row = length_for(&own->rows, array)};
        vector_push(&report->grids, grid_make(census, array, given));
    }
    if (!quiet)
        map_print_table(stderr, report);
    bool delivered = map_deliver(report, figures, stderr);
    vector_each (grid, &report->grids)
        grid_free(grid);
    vector_free(&report->grids);
    arrays_free(&arrays);
    return delivered;
}

static void free_options(struct map_options *own) {
    vector_each (name, &own->names)
        free(*name);
    vector_free(&own->names);
    vector_free(&own->ranges);
    vector_free(&own->rows);
    vector_free(&own->elements);
}

static int run_map(const struct command *command, int argc, char **argv) {
    struct map_options own = {0};
    struct simulation_options options = {0};
    struct figure_options figures = {0};
    struct output_options output = {0};
    char **program = command_parse(command, argc, argv, {&map_argp, &own}, {&figure_argp, &figures},
                                   {&machine_argp, &options}, {&tracing_argp, &options},
                                   {&replay_argp, &options}, {&ignore_argp, &options},
                                   {&quiet_argp, &output.quiet});
    check_lengths(&own.rows, "--row", own.names.count);
    check_lengths(&own.elements, "--element", own.names.count);
    vector_each (range, &own.ranges)
        count_words(range, options.word ?: 1);
    refuse_replacing_trace(options.trace, &figures, NULL);
    figures.plot_on_terminal |= !figures.plot && !figures.csv && !output.quiet;
    struct simulation_request request = request_from_options(command, &options, &output, program);
    struct census_request wanted = {choose_metric(own.level, &request.machine), own.ranges.items,
                                    own.ranges.count};
    char *title = subject_title(&request.subject, options.trace);

    struct census census;
    struct error error;
    if (!census_take(&request, &wanted, &census, &error))
        exit(fail(&error));
    int status = request.subject.reader ? 0 : census.simulation.outcome.ending.status;
    subject_finish(&request.subject, &census.simulation.outcome);
    struct map_report report = {.census = &census, .title = title};
    bool delivered = report_arrays(&own, &report, &census, &figures, output.quiet);
    census_free(&census);
    free(title);
    free_options(&own);
    return delivered ? status : EXIT_OWN_ERROR;
}

COMMAND(
    map, .rank = 64, .run = run_map, .runs_program = true,
    .summary = "Draw arrays, with each element coloured by its hits and misses",
    .operands = "-- PROGRAM [ARG...]\n--trace FILE",
    .description =
        "Simulates the program, and draws a map of each array in which rows, columns and tiles "
        "can be seen. A variable's shape comes from its type, if the program was built with -g. "
        "Without --plot or --csv, the map is drawn in the terminal. The report goes to standard "
        "error.",
    .examples = "cachecheck map --in transpose --array A,B --plot map.png -- ./program\n"
                "cachecheck map --array sum.c:12 --row 1000 --element 8 -- ./sum\n"
                "cachecheck map --array 0x10d080+4K --row 32 --csv map.csv --trace run.trace");
