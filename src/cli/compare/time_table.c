// The estimate of time beside the measured time, as text.
#include "cli/compare/verdicts.h"

#include "cli/terminal/message.h"
#include "sim/counts/metric.h"

#include <math.h>
#include <string.h>

static void add_row(struct table *table, const struct comparison_row *row) {
    double ratio = row->measured.value / row->simulated;
    if (row->name)
        table_format(table, "  %s", row->name);
    else
        table_text(table, strcmp(row->metric, metric_name(METRIC_TIME)) ? "user mode" : "in all");
    table_text(table, comparison_row_numeral(row, row->simulated).text);
    table_text(table, comparison_row_numeral(row, row->measured.value).text);
    add_interval(table, row);
    if (isfinite(ratio) && ratio > 0)
        table_format(table, ratio < 10 ? "%.2f" : "%.0f", ratio);
    else
        table_text(table, "");
    table_text(table, verdict_name(row->verdict));
}

static void print_method(FILE *out, const struct comparison *comparison) {
    double factors[2] = {NAN, NAN}; // for a total, and for a function
    vector_each (row, &comparison->rows)
        if (comparison_row_is_estimate(row) && !isnan(row->tolerance))
            factors[row->place != PLACE_TOTAL] = 1 + row->tolerance;
    char function[48] = "";
    if (!isnan(factors[1]) && factors[1] != factors[0])
        snprintf(function, sizeof function, ", or of %g for a function", factors[1]);
    if (!isnan(factors[0]))
        paragraph(
            out, "",
            "The ratio is measured / estimated, and the tolerance a factor of %g%s. User mode "
            "and its functions have no page faults on either side, and are measured by "
            "sampling one run with the timer; -F takes more samples.",
            factors[0], function);
}

void print_time_comparison(FILE *out, const struct comparison *comparison) {
    struct table table = {0};
    const struct comparison_row *above = NULL;
    vector_each (row, &comparison->rows) {
        if (!comparison_row_is_estimate(row))
            continue;
        if (!above) {
            putc('\n', out);
            paragraph(out, "", "Estimated time beside the native run's CPU time (%s)",
                      evidence_name(row->evidence));
            static const char *const titles[] = {"estimated", "measured", "+-", "ratio"};
            table_column(&table, "", COLUMN_NAME);
            for (size_t i = 0; i < COUNT_OF(titles); i++)
                table_column(&table, titles[i], COLUMN_NUMBER);
            table_column(&table, "verdict", COLUMN_WORD);
        }
        add_row(&table, row);
        if (row->reason)
            table_note(&table, "%s", remark_below(row, above));
        above = row;
    }
    if (!above)
        return;
    table_print(&table, out);
    print_method(out, comparison);
}
