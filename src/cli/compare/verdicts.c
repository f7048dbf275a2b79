#include "cli/compare/verdicts.h"

#include "base/text.h"
#include "cli/terminal/message.h"
#include "counters/kernel/perf.h"
#include "counters/measurement/event_name.h"
#include "plots/comparison_plot.h"

#include <math.h>
#include <string.h>

enum {
    LONGEST_REPEATED = 40
};

enum section {
    SECTION_COUNTERS,
    SECTION_BREAKPOINTS,
    SECTION_KERNEL,
    SECTION_SAMPLES, // one for each event, as are the shares
    SECTION_SHARES,
    SECTION_LEVELS, // and for each level
    SECTIONS,
};

static enum section section_of(const struct comparison_row *row) {
    if (row->is_share)
        return row->metric ? SECTION_LEVELS : SECTION_SHARES;
    if (row->place == PLACE_INSTRUCTION || row->evidence == EVIDENCE_BREAKPOINT ||
        (row->metric && strcmp(row->metric, "touches") == 0))
        return SECTION_BREAKPOINTS;
    if (row->place != PLACE_TOTAL)
        return SECTION_SAMPLES;
    return row->evidence == EVIDENCE_SOFTWARE ? SECTION_KERNEL : SECTION_COUNTERS;
}

static bool same_section(const struct comparison_row *a, const struct comparison_row *b) {
    return section_of(a) == section_of(b) &&
           (a->evidence == EVIDENCE_TIMING) == (b->evidence == EVIDENCE_TIMING) &&
           (section_of(a) < SECTION_SAMPLES || strcmp(a->event, b->event) == 0) &&
           (!a->is_share || !a->metric || !b->metric || strcmp(a->metric, b->metric) == 0);
}

static bool lacks_pmu(const struct comparison_row *row) {
    return row->verdict == VERDICT_UNAVAILABLE && row->reason &&
           strcmp(row->reason, perf_no_pmu) == 0;
}

static void print_title(FILE *out, const struct comparison_row *row) {
    putc('\n', out);
    switch (section_of(row)) {
    case SECTION_COUNTERS:
        paragraph(out, "",
                  row->evidence == EVIDENCE_IMPORTED ? "Counts from perf stat (imported)"
                  : row->evidence == EVIDENCE_TIMING ? "Timed loads (timing)"
                                                     : "The CPU's counters (pmu)");
        break;
    case SECTION_BREAKPOINTS:
        paragraph(out, "", "Exact counts from the CPU's debug registers (breakpoint)");
        break;
    case SECTION_KERNEL:
        paragraph(out, "", "The kernel's counts (software)");
        break;
    case SECTION_SAMPLES:
        paragraph(out, "", "Samples of %s beside %s, the largest gap first (%s)", row->event,
                  row->metric ? row->metric : "the model", evidence_name(row->evidence));
        break;
    case SECTION_LEVELS:
        paragraph(out, "", "Each %s's share of %s, from samples of %s (%s)",
                  row->place == PLACE_DATA ? "object" : "place", row->metric, row->event,
                  evidence_name(row->evidence));
        break;
    default:
        paragraph(out, "", "%s (%s samples; measured-only)",
                  event_name_is_clock(row->event) ? "Where the time goes" : "Where the events are",
                  row->event);
    }
}

static void add_number(struct table *table, const struct comparison_row *row, double value) {
    table_text(table, comparison_row_numeral(row, value).text);
}

static void add_label(struct table *table, const struct comparison_row *row) {
    if (row->place == PLACE_INSTRUCTION)
        table_format(table, "runs of %s", row->name);
    else if (row->place == PLACE_DATA)
        table_format(table, "%s %s",
                     section_of(row) == SECTION_BREAKPOINTS ? "accesses to" : "data:", row->name);
    else
        table_text(table, row->name ? row->name : row->event);
}

const char *remark_below(const struct comparison_row *row, const struct comparison_row *above) {
    bool repeats = above && above->reason && strcmp(above->reason, row->reason) == 0;
    return repeats && strlen(row->reason) > LONGEST_REPEATED ? "likewise" : row->reason;
}

static void add_remark(struct table *table, const struct comparison_row *row,
                       const struct comparison_row *above) {
    bool names_metric =
        section_of(row) == SECTION_COUNTERS && row->metric && !isnan(row->tolerance);
    if (!row->reason || (row->verdict == VERDICT_MEASURED_ONLY && !row->metric && !row->cpu &&
                         strncmp(row->reason, "counts ", 7) == 0))
        return;
    const char *reason = remark_below(row, above);
    char *cpu = row->cpu ? string_format("on %s: ", row->cpu) : string_copy("");
    if (names_metric)
        table_note(table, "%sagainst %s, tolerance %g%%; %s", cpu, row->metric,
                   100 * row->tolerance, reason);
    else
        table_note(table, "%s%s", cpu, reason);
    free(cpu);
}

void add_interval(struct table *table, const struct comparison_row *row) {
    double reach = (row->measured.high - row->measured.low) / 2;
    if (reach > 0 && row->measured.value > 0)
        table_format(table, reach < row->measured.value / 10 ? "%.1f%%" : "%.0f%%",
                     100 * reach / row->measured.value);
    else
        table_text(table, "");
}

static void add_counts(struct table *table, const struct comparison_row *row) {
    add_label(table, row);
    add_number(table, row, row->simulated);
    add_number(table, row, row->measured.value);
    add_interval(table, row);
    table_text(table, verdict_name(row->verdict));
}

static void add_share(struct table *table, const struct comparison_row *row) {
    add_label(table, row);
    if (row->metric)
        table_format(table, "%.1f%%", 100 * row->simulated);
    table_format(table, "%.1f%%", 100 * row->measured.value);
    table_format(table, "%.1f to %.1f%%", 100 * row->measured.low, 100 * row->measured.high);
    if (row->metric)
        table_text(table, verdict_name(row->verdict));
}

static void add_columns(struct table *table, const struct comparison_row *first,
                        bool any_interval) {
    table_column(table, "", COLUMN_NAME);
    if (section_of(first) == SECTION_SHARES) {
        table_column(table, "share", COLUMN_NUMBER);
        table_column(table, "95% interval", COLUMN_NUMBER);
        return;
    }
    table_column(table, "simulated", COLUMN_NUMBER);
    table_column(table, "measured", COLUMN_NUMBER);
    table_column(table, first->is_share ? "95% interval" : any_interval ? "+-" : "", COLUMN_NUMBER);
    table_column(table, "verdict", COLUMN_WORD);
}

// Prints the rows of `first`'s section, and marks them in `shown`.
static void print_section(FILE *out, const struct comparison *comparison,
                          const struct comparison_row *first, bool *shown) {
    bool any_interval = false;
    vector_each (row, &comparison->rows)
        any_interval |= same_section(row, first) && row->measured.low < row->measured.high;
    struct table table = {0};
    add_columns(&table, first, any_interval);
    const struct comparison_row *above = NULL;
    for (size_t i = 0; i < comparison->rows.count; i++) {
        const struct comparison_row *row = &comparison->rows.items[i];
        if (shown[i] || !same_section(row, first))
            continue;
        shown[i] = true;
        (row->is_share ? add_share : add_counts)(&table, row);
        add_remark(&table, row, above);
        above = row;
    }
    print_title(out, first);
    table_print(&table, out);
}

enum checked {
    CHECKED_MODEL,
    CHECKED_TRACE,
    CHECKED_TIME,
};

// Instructions, loads, stores and faults are the same whatever the caches.
static enum checked checked_by(const struct comparison_row *row) {
    if (comparison_row_is_estimate(row))
        return CHECKED_TIME;
    return row->metric && strchr(row->metric, '.') ? CHECKED_MODEL : CHECKED_TRACE;
}

// Gives the number of checks. The caller frees `*sentence`.
static size_t tally(const struct comparison *comparison, enum checked checked, char **sentence) {
    static const char *const names[] = {"cache model", "trace", "estimated time"};
    static const char *const words[][2] = {{"agrees", "agree"},
                                           {"diverges", "diverge"},
                                           {"is explained", "are explained"},
                                           {"is inconclusive", "are inconclusive"}};
    char counts[160] = "";
    int used = 0;
    size_t all = 0;
    for (enum verdict verdict = 0; verdict <= VERDICT_INCONCLUSIVE; verdict++) {
        size_t count = 0;
        vector_each (row, &comparison->rows)
            count += row->verdict == verdict && checked_by(row) == checked;
        all += count;
        if (count)
            used += snprintf(counts + used, sizeof counts - (size_t)used, ", %zu %s", count,
                             words[verdict][count > 1]);
    }
    *sentence = string_format("Of %s of the %s%s.", text_counted(all, "check").text, names[checked],
                              counts);
    return all;
}

static void print_tally(FILE *out, const struct comparison *comparison) {
    char *model, *trace, *time;
    size_t of_model = tally(comparison, CHECKED_MODEL, &model);
    size_t of_trace = tally(comparison, CHECKED_TRACE, &trace);
    size_t of_time = tally(comparison, CHECKED_TIME, &time);
    putc('\n', out);
    if (of_model || of_trace || of_time)
        paragraph(out, "", "%s%s%s%s%s", of_model ? model : "The cache model was not checked.",
                  of_trace ? " " : "", of_trace ? trace : "", of_time ? " " : "",
                  of_time ? time : "");
    else
        fputs("Nothing could be compared.\n", out);
    free(model);
    free(trace);
    free(time);
}

static void print_verdicts(FILE *out, const struct comparison *comparison, const char *machine) {
    size_t count = comparison->rows.count;
    bool *shown = memory_new(count, sizeof *shown), no_pmu = false, timed = false;
    for (size_t i = 0; i < count; i++) {
        const struct comparison_row *row = &comparison->rows.items[i];
        no_pmu |= lacks_pmu(row);
        timed |= comparison_row_is_timed(row);
        shown[i] =
            lacks_pmu(row) || comparison_row_is_timed(row) || comparison_row_is_estimate(row);
    }
    if (no_pmu) {
        putc('\n', out);
        paragraph(out, "", "No PMU (hardware counters) on %s: misses are %s.", machine,
                  timed ? "measured by timing alone" : "simulated, not measured");
    }
    for (enum section section = 0; section < SECTIONS; section++)
        for (size_t i = 0; i < count; i++)
            if (!shown[i] && section_of(&comparison->rows.items[i]) == section)
                print_section(out, comparison, &comparison->rows.items[i], shown);
    print_time_comparison(out, comparison);
    print_tally(out, comparison);
    free(shown);
}

void print_comparison(FILE *out, const struct comparison *comparison) {
    print_verdicts(out, comparison, "this machine");
}

void print_saved_comparison(FILE *out, const struct comparison *comparison) {
    print_verdicts(out, comparison, "the measured machine");
}

bool deliver_comparison_plot(const struct comparison *comparison,
                             const struct figure_options *options, FILE *terminal) {
    if (!options->plot && !options->plot_on_terminal)
        return true;
    struct plot plot;
    plot_begin(&plot);
    if (plot_comparison(&plot, comparison))
        return deliver_plot(&plot, options, terminal);
    notice("no row has both a simulated and a measured count, so the plot was not drawn");
    plot_free(&plot);
    return true;
}
