#include "base/output.h"
#include "cli/compare/verdicts.h"
#include "cli/options/options.h"
#include "cli/options/viewing.h"
#include "cli/profile/predictions_table.h"
#include "cli/profile/summary.h"
#include "cli/terminal/message.h"
#include "compare/verdict/comparison_json.h"
#include "counters/measurement/measurement_json.h"
#include "plots/html/page.h"
#include "profile/export/export.h"
#include "profile/views/call_tree.h"

#include <string.h>

enum {
    KEY_FORMAT = 256,
    KEY_ANNOTATE,
    TABLE_ROWS = 20,
    LAYOUTS = 3,
    ANNOTATED_PLACES = 10
};

enum format {
    TEXT,
    CSV,
    HTML,
    CALLGRIND,
    FOLDED,
    GECKO
};
static const char *const format_names[] = {"text",   "csv",   "html", "callgrind",
                                           "folded", "gecko", NULL};

struct report {
    struct view_options view;
    enum format format;
    bool has_format, annotate, quiet;
    const char *path;

    struct saved saved;
    struct measurement measurement;
    struct comparison comparison;
    struct predictions predictions;
    unsigned quantity;
};

static error_t parse(int key, char *argument, struct argp_state *state) {
    struct report *report = state->input;
    switch (key) {
    case KEY_FORMAT:
        report->format = (enum format)option_choice("--format", argument, format_names);
        report->has_format = true;
        return 0;
    case KEY_ANNOTATE:
        report->annotate = true;
        return 0;
    case 'o':
        report->path = argument;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_option own_options[] = {
    {"format", KEY_FORMAT, "NAME", 0, "text, csv, html, callgrind, folded or gecko", 0},
    {"annotate", KEY_ANNOTATE, NULL, 0, "Show source and instructions with their counts", 0},
    {"output", 'o', "FILE", 0, "Write to FILE; .csv and .html choose the format", 0},
    {0},
};
static const struct argp own_argp = {.options = own_options, .parser = parse};

static void settle_format(struct report *report) {
    const char *ending = report->has_format || !report->path ? NULL : strrchr(report->path, '.');
    for (enum format format = CSV; ending && format <= HTML; format++)
        if (strcasecmp(ending + 1, format_names[format]) == 0)
            report->format = format;
    if (report->view.has_key && report->format > HTML)
        refuse("--by is for tables; the %s format has its own grouping",
               format_names[report->format]);
    if (report->annotate && report->format != TEXT && report->format != HTML)
        refuse("--annotate is for the text format; html always has annotated source");
    if (report->format != TEXT && report->format != HTML)
        report->view.has_key = true; // so that a result with nothing to export is refused
}

static size_t rows_or(const struct report *report, size_t default_rows) {
    return report->view.has_top ? report->view.top : default_rows;
}

static void write_table(FILE *out, const struct report *report, unsigned quantity) {
    const struct profile *profile = report->saved.profile;
    struct view view;
    view_build(&view, profile, report->view.key, quantity);
    if (report->format == CSV) {
        export_csv(out, &view, rows_or(report, SIZE_MAX));
    } else {
        putc('\n', out);
        print_view(out, &view, rows_or(report, TABLE_ROWS));
        if (view.key == VIEW_FUNCTION && profile_has_calls(profile, quantity))
            print_inclusive(out, profile, quantity, rows_or(report, TABLE_ROWS));
        if (view_key_is_data(view.key))
            print_access_points(out, profile, view.key, rows_or(report, TABLE_ROWS));
        if (view.key == VIEW_FIELD)
            print_layouts(out, profile, quantity, rows_or(report, LAYOUTS));
    }
    view_free(&view);
}

static void write_measured(FILE *out, const struct report *report) {
    struct what_if what_if = {0};
    what_if_load(&what_if, report->saved.result);
    print_predictions(out, report->saved.profile, &report->predictions);
    print_what_if(out, report->saved.profile, &what_if);
    if (report->comparison.rows.count) {
        print_saved_comparison(out, &report->comparison);
        print_sampling(out, &report->measurement);
    } else if (report->measurement.events.count || report->measurement.sampled.count) {
        print_saved_measurement(out, &report->measurement);
    }
}

static void write_text(FILE *out, const struct report *report) {
    const struct profile *profile = report->saved.profile;
    bool overview = !report->view.has_key && !report->annotate;
    if (overview && profile->simulated) {
        print_opening(out, profile, report->saved.command);
        print_timed_comparison(out, &report->comparison, &report->measurement);
        print_totals(out, profile);
    } else {
        print_heading(out, profile, report->saved.command);
    }
    print_time_legend(out, profile);
    if (profile->has[report->quantity] && (report->view.has_key || overview))
        write_table(out, report, report->quantity);
    for (unsigned i = 1;
         overview && !profile->simulated && !report->view.sort && i < profile->sampled.count; i++)
        if (report->measurement.sampled.count > i &&
            report->measurement.sampled.items[i].evidence == EVIDENCE_IMPORTED)
            write_table(out, report, QUANTITY_FIRST_SAMPLED + i);
    if (overview)
        write_measured(out, report);
    if (report->annotate)
        print_annotation(out, profile, report->quantity, rows_or(report, ANNOTATED_PLACES));
}

static void write_report(FILE *out, const struct report *report) {
    const struct saved *saved = &report->saved;
    switch (report->format) {
    case TEXT:
        write_text(out, report);
        break;
    case CSV:
        write_table(out, report, report->quantity);
        break;
    case HTML:
        page_write(out, &(struct page){saved->profile, &report->comparison, saved->command,
                                       saved->complete, report->quantity,
                                       rows_or(report, ANNOTATED_PLACES), &report->predictions});
        break;
    case CALLGRIND:
        export_callgrind(out, saved->profile, saved->command);
        break;
    case FOLDED:
        export_folded(out, saved->profile, report->quantity);
        break;
    case GECKO:
        export_gecko(out, saved->profile, report->quantity, saved->command);
        break;
    }
}

static bool deliver(const struct report *report, struct error *error) {
    if (!report->path) {
        if (!report->quiet || report->format != TEXT)
            write_report(stdout, report);
        return true;
    }
    struct output output;
    if (!output_open(&output, report->path, error))
        return false;
    write_report(output.file, report);
    return output_close(&output, error);
}

static void load(struct report *report, const char *path) {
    report->saved = saved_load_or_import(path, &report->view);
    saved_choose_own(&report->saved, &report->view);
    report->quantity = saved_quantity(&report->saved, &report->view);
    const json_t *measured = json_object_get(report->saved.result, "measured");
    const json_t *comparison = json_object_get(report->saved.result, "comparison");
    struct error error;
    if ((measured && !measurement_from_json(measured, &report->measurement, &error)) ||
        (comparison && !comparison_from_json(comparison, &report->comparison, &error)) ||
        !predictions_load(&report->predictions, report->saved.result, &error))
        refuse("'%s' is damaged: %s", path, error.message);
    if (!report->saved.profile->has[report->quantity] && !measured && !comparison)
        refuse("'%s' holds no simulation or measurement of one run; report reads what run, sim, "
               "count and compare save",
               path);
    if (!report->saved.complete)
        notice("%s is of a run that was cut short, so its counts are incomplete", path);
}

static int run_report(const struct command *command, int argc, char **argv) {
    struct report report = {0};
    char **paths = command_parse(command, argc, argv, {&view_argp, &report.view},
                                 {&own_argp, &report}, {&quiet_argp, &report.quiet});
    command_expect(command, paths, 1, 1);
    settle_format(&report);
    refuse_replacing(paths[0], "result", report.path);
    load(&report, paths[0]);
    struct error error;
    bool delivered = deliver(&report, &error);
    measurement_free(&report.measurement);
    comparison_free(&report.comparison);
    predictions_free(&report.predictions);
    saved_free(&report.saved);
    return delivered ? 0 : fail(&error);
}

COMMAND(report, .rank = 50, .run = run_report,
        .summary = "Show a saved result or perf script output, or export it", .operands = "FILE",
        .description = "Shows a result that was saved with -o. It needs only that file, and for "
                       "--annotate the program and its source. FILE may also be the output of "
                       "'perf script' from any machine; - is standard input.",
        .examples = "cachecheck report --by line --sort l3.misses result.json\n"
                    "cachecheck report --annotate result.json\n"
                    "cachecheck report --format html -o report.html result.json\n"
                    "perf script | cachecheck report -");
