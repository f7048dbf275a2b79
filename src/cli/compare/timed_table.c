// The timed loads as text.
#include "base/text.h"
#include "cli/compare/verdicts.h"
#include "cli/terminal/message.h"
#include "cli/terminal/table.h"
#include "counters/timing/miss_shares.h"

#include <math.h>
#include <string.h>

// Below this, a place's level that agrees is not worth a line.
static const double least_shown = 0.01;

static void add_percent(struct table *table, double share) {
    if (isnan(share))
        table_text(table, "-");
    else
        table_format(table, "%.1f%%", 100 * share);
}

static void add_measured(struct table *table, struct estimate share) {
    add_percent(table, share.value);
    if (isnan(share.value))
        table_text(table, "");
    else
        table_format(table, "%.1f to %.1f", 100 * share.low, 100 * share.high);
}

static void print_method(FILE *out, const struct measurement *measurement) {
    const struct timed_loads *timed = &measurement->timed;
    size_t paused = 0, in_bursts = 0, count = timed->samples.count + !timed->samples.count;
    vector_each (sample, &timed->samples) {
        paused += sample->after_pause;
        in_bursts += sample->in_burst;
    }
    char native[48] = "";
    if (measurement->seconds.value > 0 && !measurement->region)
        snprintf(native, sizeof native, ", against %.2f s natively", measurement->seconds.value);
    paragraph(out, "",
              "Measured by timing %s loads, one in %s, in %s, not by a hardware counter. %s took "
              "%.2f s%s. Of the samples, %s followed a pause for translation and %s met "
              "other work on the core; both can add misses.",
              text_count(timed->samples.count).text, text_count(timed->period).text,
              timed->runs > 1 ? "instrumented runs" : "an instrumented run",
              timed->runs > 1 ? "Each" : "It", timed->seconds / timed->runs, native,
              text_percent(paused, count).text, text_percent(in_bursts, count).text);
}

static bool same_place(const struct comparison_row *a, const struct comparison_row *b) {
    return a->place == b->place && (a->place == PLACE_TOTAL || strcmp(a->name, b->name) == 0);
}

static bool is_slight(const struct comparison_row *row) {
    return row->place != PLACE_TOTAL && row->verdict == VERDICT_AGREES &&
           row->simulated < least_shown && row->measured.value < least_shown;
}

// Whether the rows of a place say what those of the place above do.
static bool repeats(const struct comparison_row *first, const struct comparison_row *end,
                    const struct comparison_row *above) {
    if (!above || first - above != end - first)
        return false;
    for (const struct comparison_row *row = first; row < end; row++, above++)
        if (row->verdict != above->verdict ||
            fabs(row->simulated - above->simulated) > least_shown / 2 ||
            fabs(row->measured.value - above->measured.value) > least_shown / 2)
            return false;
    return true;
}

static void add_cells(struct table *table, const char *level, const char *share,
                      const char *verdict) {
    const char *const cells[] = {level, share, share, "", verdict};
    for (size_t i = 0; i < COUNT_OF(cells); i++)
        table_text(table, cells[i]);
}

static void add_place_name(struct table *table, const struct comparison_row *row) {
    table_format(table, "%s%s", row->place == PLACE_DATA ? "data: " : "",
                 row->name ? row->name : "all loads");
}

// Why a level could not be measured is said once, however many places share the reason.
static bool is_absence_explained(const struct comparison *comparison,
                                 const struct comparison_row *row) {
    for (const struct comparison_row *earlier = comparison->rows.items; earlier < row; earlier++)
        if (earlier->place == PLACE_TOTAL && comparison_row_is_timed(earlier) &&
            isnan(earlier->measured.value) && earlier->reason &&
            strcmp(earlier->metric, row->metric) == 0 && strcmp(earlier->reason, row->reason) == 0)
            return true;
    return false;
}

static void add_place(struct table *table, const struct comparison *comparison,
                      const struct comparison_row *first, const struct comparison_row *end,
                      const struct comparison_row **remarked) {
    size_t shown = 0;
    for (const struct comparison_row *row = first; row < end; row++) {
        if (is_slight(row))
            continue;
        if (shown++)
            table_text(table, "");
        else
            add_place_name(table, row);
        table_format(table, "%.*s", (int)strcspn(row->metric, "."), row->metric);
        add_percent(table, row->simulated);
        add_measured(table, row->measured);
        table_text(table, verdict_name(row->verdict));
        if (row->reason && is_absence_explained(comparison, row))
            continue;
        if (row->verdict == VERDICT_EXPLAINED && row->effect && *remarked && (*remarked)->effect &&
            strcmp((*remarked)->effect, row->effect) == 0)
            table_note(table, "likewise: %s gives %.1f%%", row->effect, 100 * row->adjusted);
        else if (row->reason)
            table_note(table, "%s",
                       *remarked && strcmp((*remarked)->reason, row->reason) == 0 ? "likewise"
                                                                                  : row->reason);
        *remarked = row->reason ? row : *remarked;
    }
    if (shown)
        return;
    add_place_name(table, first);
    add_cells(table, "all", "<1%", "agrees");
}

static void add_measured_columns(struct table *table) {
    table_column(table, "measured", COLUMN_NUMBER);
    table_column(table, "95% interval", COLUMN_NUMBER);
}

void print_timed_comparison(FILE *out, const struct comparison *comparison,
                            const struct measurement *measurement) {
    struct table table = {0};
    const struct comparison_row *remarked = NULL, *above = NULL, *rows = comparison->rows.items;
    for (size_t first = 0, end; first < comparison->rows.count; first = end) {
        end = first + 1;
        if (!comparison_row_is_timed(&rows[first]))
            continue;
        while (end < comparison->rows.count && comparison_row_is_timed(&rows[end]) &&
               same_place(&rows[first], &rows[end]))
            end++;
        if (!table.columns.count) {
            table_column(&table, "", COLUMN_NAME);
            table_column(&table, "level", COLUMN_WORD);
            table_column(&table, "simulated", COLUMN_NUMBER);
            add_measured_columns(&table);
            table_column(&table, "verdict", COLUMN_WORD);
        }
        if (repeats(&rows[first], &rows[end], above)) {
            add_place_name(&table, &rows[first]);
            add_cells(&table, "all", "", "as above");
        } else {
            add_place(&table, comparison, &rows[first], &rows[end], &remarked);
        }
        above = &rows[first];
    }
    if (!table.columns.count)
        return;
    fputs("\nThe share of each place's loads that missed (timing)\n", out);
    table_print(&table, out);
    if (measurement->timed.runs)
        print_method(out, measurement);
    paragraph(out, "",
              "The tolerance is %.0f points for l1d and dtlb, and %.0f for the other levels.",
              100 * timed_levels[TIMED_L1D].tolerance, 100 * timed_levels[TIMED_L2].tolerance);
}

void print_timed_loads(FILE *out, const struct measurement *measurement) {
    if (!measurement->timed.runs)
        return;
    struct miss_shares shares = miss_shares_in_total(&measurement->timed);
    struct table table = {0};
    table_column(&table, "level", COLUMN_WORD);
    add_measured_columns(&table);
    for (enum timed_level level = 0; level < TIMED_LEVELS; level++) {
        table_text(&table, timed_levels[level].name);
        add_measured(&table, shares.of[level]);
        if (isnan(shares.of[level].value) && measurement->timed.samples.count)
            table_note(&table, "the clock could not tell it from %s", timed_levels[level].below);
    }
    fputs("\nThe share of the loads that missed (timing)\n", out);
    table_print(&table, out);
    print_method(out, measurement);
}
