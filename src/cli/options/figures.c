#include "cli/options/figures.h"

#include "base/output.h"
#include "cli/options/options.h"
#include "cli/terminal/message.h"
#include "profile/file/result.h"

#include <math.h>
#include <string.h>

enum {
    KEY_CSV = 256,
    KEY_PLOT,
};

static error_t parse(int key, char *argument, struct argp_state *state) {
    struct figure_options *options = state->input;
    struct error error;
    bool usable = true;
    if (key == KEY_CSV)
        usable = output_check(options->csv = argument, &error);
    else if (key != KEY_PLOT)
        return ARGP_ERR_UNKNOWN;
    else if (strcmp(argument, "-") == 0 || strcasecmp(argument, "terminal") == 0)
        options->plot_on_terminal = true;
    else
        usable = plot_check(options->plot = argument, &error);
    if (!usable)
        exit(fail(&error));
    return 0;
}

static const struct argp_option figure_options[] = {
    {"csv", KEY_CSV, "FILE", 0, "Write the table as CSV", 0},
    {"plot", KEY_PLOT, "FILE", 0,
     "Draw into a .svg, .png, .pdf or .txt file, with the gnuplot script and data beside it; - "
     "draws in the terminal",
     0},
    {0},
};
const struct argp figure_argp = {.options = figure_options, .parser = parse};
const struct argp csv_argp = {
    .options =
        (const struct argp_option[]){
            {"csv", KEY_CSV, "FILE", 0, "Write the table as CSV; - is standard output", 0}, {0}},
    .parser = parse};
const struct argp plot_argp = {.options = &figure_options[1], .parser = parse};

void refuse_replacing_trace(const char *trace, const struct figure_options *figures,
                            const char *result) {
    refuse_replacing(trace, "trace", figures->csv);
    refuse_replacing(trace, "trace", figures->plot);
    refuse_replacing(trace, "trace", result);
}

static bool reported(bool done, const struct error *error) {
    if (!done)
        fail(error);
    return done;
}

static bool draw_in_terminal(struct plot *plot, FILE *terminal, struct error *error) {
    char *picture = plot_render(plot, PLOT_TERMINAL, NULL, error);
    bool drawn = picture;
    char *rest = picture;
    for (char *line; (line = strsep(&rest, "\n"));) {
        size_t length = strlen(line);
        while (length && strchr(" \f", line[length - 1])) // gnuplot 5.4 ignores "nofeed"
            length--;
        if (length)
            fprintf(terminal, "\n%.*s", (int)length, line);
    }
    if (drawn)
        fputs("\n\n", terminal);
    free(picture);
    return drawn;
}

bool deliver_plot(struct plot *plot, const struct figure_options *options, FILE *terminal) {
    struct error error;
    bool drawn = (!options->plot || plot_save(plot, options->plot, &error)) &&
                 (!options->plot_on_terminal || draw_in_terminal(plot, terminal, &error));
    plot_free(plot);
    fflush(terminal);
    return reported(drawn, &error) || !gnuplot_is_installed();
}

bool deliver_chart(const struct chart *chart, const struct figure_options *options,
                   FILE *terminal) {
    struct plot plot;
    plot_begin(&plot);
    chart_draw(chart, &plot);
    return deliver_plot(&plot, options, terminal);
}

bool deliver_csv(const struct figure_options *options, void (*write)(FILE *out, const void *source),
                 const void *source) {
    struct output output;
    struct error error;
    if (!options->csv)
        return true;
    if (!output_open(&output, options->csv, &error))
        return reported(false, &error);
    write(output.file, source);
    return reported(output_close(&output, &error), &error);
}

bool deliver_result(json_t *result, const struct profile *profile, const char *path) {
    struct error error;
    bool saved = !path || result_save(result, profile, path, &error);
    json_decref(result);
    return reported(saved, &error);
}

void write_estimate_csv(FILE *out, struct estimate estimate) {
    if (isnan(estimate.value))
        fputs(",,,", out);
    else
        fprintf(out, ",%.9g,%.9g,%.9g", estimate.value, estimate.low, estimate.high);
}

json_t *estimate_as_json(struct estimate estimate) {
    if (isnan(estimate.value))
        return json_null();
    return json_pack("{sf sf sf}", "value", estimate.value, "low", estimate.low, "high",
                     estimate.high);
}
