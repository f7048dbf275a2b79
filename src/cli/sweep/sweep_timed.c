// A sweep's timed loads, beside the model's share of the same loads.
#include "cli/sweep/sweep_report.h"

#include "cli/options/measuring.h"
#include "cli/terminal/message.h"

#include <math.h>
#include <string.h>

// A smaller share of the loads cannot move a result by more than the timing's own error.
static const double notable_share = 0.05;

bool sweep_has_timed(const struct sweep *sweep) {
    for (size_t i = 0; i < sweep->point_count; i++)
        if (sweep->points[i].timed)
            return true;
    return false;
}

enum timed_level sweep_timed_level(const struct sweep_report *report) {
    vector_each (metric, &report->metrics)
        if (timed_level_of(*metric) != TIMED_LEVELS)
            return timed_level_of(*metric);
    return TIMED_L1D;
}

// The model does not count a TLB's misses apart for loads. A split load can miss twice.
double sweep_simulated_share(const struct sweep *sweep, const struct sweep_point *point,
                             enum timed_level level) {
    const struct timed_level_facts *facts = &timed_levels[level];
    const uint64_t *count = point->totals.count;
    uint64_t whole = count[METRIC_LOADS];
    if (facts->hierarchy == HIERARCHY_TLBS)
        whole += count[METRIC_STORES];
    return whole && sweep_point_has(sweep, point, facts->metric)
               ? fmin(1, (double)count[facts->metric] / (double)whole)
               : NAN;
}

struct estimate sweep_timed_share(const struct sweep_point *point, enum timed_level level) {
    return point->timed ? point->shares.of[level] : (struct estimate){NAN, NAN, NAN};
}

static void add_share(struct table *table, double share) {
    table_format(table, isnan(share) ? "-" : "%.1f%%", 100 * share);
}

static void add_row(struct table *table, const struct sweep *sweep, const struct sweep_point *point,
                    enum timed_level level) {
    struct estimate timed = sweep_timed_share(point, level);
    sweep_add_key_cells(table, sweep, point);
    add_share(table, sweep_simulated_share(sweep, point, level));
    add_share(table, timed.value);
    if (isnan(timed.value))
        table_text(table, "");
    else
        table_format(table, "%.1f to %.1f", 100 * timed.low, 100 * timed.high);
    if (point->timed && isnan(timed.value))
        table_note(table, "no load was sampled, or the clock could not tell %s from %s",
                   timed_levels[level].name, timed_levels[level].below);
}

static double paused_share(const struct sweep_point *point) {
    return point->paused;
}

static double rep_share(const struct sweep_point *point) {
    const uint64_t *count = point->totals.count;
    return (double)count[METRIC_REP_LOADS] / fmax(1, (double)count[METRIC_LOADS]);
}

// Names the point that it affects most, if any is affected.
static void print_caveat(FILE *out, const struct sweep *sweep,
                         double (*share_of)(const struct sweep_point *), const char *caveat) {
    const struct sweep_point *worst = NULL;
    for (size_t i = 0; i < sweep->point_count; i++)
        if (sweep->points[i].timed &&
            share_of(&sweep->points[i]) > (worst ? share_of(worst) : notable_share))
            worst = &sweep->points[i];
    if (!worst)
        return;
    char *name = sweep_point_name(sweep, worst);
    paragraph(out, "", "Up to %.0f%% of the loads (at %s) %s", 100 * share_of(worst), name, caveat);
    free(name);
}

static void print_shares(FILE *out, const struct sweep *sweep, enum timed_level level) {
    struct table table = {0};
    sweep_add_key_columns(&table, sweep);
    table_column(&table, "simulated", COLUMN_NUMBER);
    table_column(&table, "timed", COLUMN_NUMBER);
    table_column(&table, "95% interval", COLUMN_NUMBER);
    for (size_t i = 0; i < sweep->point_count; i++)
        add_row(&table, sweep, &sweep->points[i], level);
    fprintf(out, "\nThe share of the loads that missed %s\n", timed_levels[level].name);
    table_print(&table, out);
    putc('\n', out);
    print_timing_remark(out, &sweep->machine);
    print_caveat(
        out, sweep, paused_share,
        "followed a pause for translating new code, which adds timed misses to a short run.");
    print_caveat(out, sweep, rep_share,
                 "are by rep instructions, and are simulated but not timed.");
    if (timed_levels[level].hierarchy == HIERARCHY_TLBS)
        paragraph(out, "", "For a TLB, the simulated share is of loads and stores together.");
}

void sweep_print_timed(FILE *out, const struct sweep_report *report) {
    const struct sweep *sweep = report->sweep;
    if (sweep_has_timed(sweep))
        print_shares(out, sweep, sweep_timed_level(report));
    const char *said = "";
    for (size_t i = 0; i < sweep->point_count; i++) {
        const char *reason = sweep->points[i].not_timed.message;
        if (*reason && strcmp(reason, said) != 0)
            paragraph(out, "Not timed: ", "%s", said = reason);
    }
}
