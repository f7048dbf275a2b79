#include "base/text.h"
#include "cli/accuracy/accuracy_report.h"
#include "cli/terminal/message.h"
#include "plots/error_plot.h"

// Frees `errors`. Having nothing to draw is no failure.
static bool deliver(struct error_plot *errors, const struct figure_options *options,
                    FILE *terminal) {
    struct plot plot;
    struct error error;
    plot_begin(&plot);
    bool drawn = error_plot_draw(errors, &plot, &error);
    error_plot_free(errors);
    if (drawn)
        return deliver_plot(&plot, options, terminal);
    if (options->plot || options->plot_on_terminal)
        notice("%s", error.message);
    plot_free(&plot);
    return true;
}

bool rates_deliver_plot(const struct rates *rates, const struct figure_options *options) {
    const struct rate_study *first = rates->studies;
    struct error_plot errors = {.title = "Timer samples against the true shares of four functions",
                                .spread =
                                    known_shares_spread(first->shares, first->total.part_count),
                                .key_above = true};
    for (const struct rate_study *study = first; study < first + rates->count; study++) {
        struct error_series *series = vector_push(&errors.series, (struct error_series){0});
        snprintf(series->name, sizeof series->name, "%s Hz", text_count(study->requested).text);
        vector_each (point, &study->curve)
            vector_push(&series->points, *point);
    }
    return deliver(&errors, options, stdout);
}

static struct error_series *add_settings(struct error_plot *errors, const struct ranking *ranking) {
    struct error_series *series = vector_push(&errors->series, (struct error_series){0});
    vector_each (setting, &ranking->settings)
        vector_push(&series->points, setting->point);
    return series;
}

bool program_study_deliver_plot(const struct program_request *request,
                                const struct program_study *study,
                                const struct figure_options *options) {
    const struct ranking *simulated = &study->simulated;
    char title[96];
    snprintf(title, sizeof title, "Samples of %s against the functions' simulated shares",
             metric_name(request->stream.metric));
    struct error_plot errors = {.title = title,
                                .spread =
                                    known_shares_spread(simulated->shares.items, simulated->ranked),
                                .mark = simulated->enough ? simulated->enough->point.samples : 0,
                                .meaning = "enough simulated samples for the ranking"};
    struct error_series *series = add_settings(&errors, simulated);
    snprintf(series->name, sizeof series->name, "simulated: jitter %g%%, skid %u",
             100 * request->jitter, request->stream.skid);
    if (study->sampled) {
        series = add_settings(&errors, &study->real);
        snprintf(series->name, sizeof series->name, "real: %.50s", study->sampled->name);
    }
    return deliver(&errors, options, stderr);
}
