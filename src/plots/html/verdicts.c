// The table of simulated against measured.
#include "base/text.h"
#include "counters/kernel/perf.h"
#include "plots/comparison_plot.h"
#include "plots/html/parts.h"

#include <math.h>
#include <string.h>

static void write_measured(FILE *out, const struct comparison_row *row) {
    const struct estimate *measured = &row->measured;
    html_element(out, "td", "%s", comparison_row_numeral(row, measured->value).text);
    if (measured->low < measured->high)
        html_element(out, "td class=note", "%s to %s",
                     comparison_row_numeral(row, fmax(measured->low, 0)).text,
                     comparison_row_numeral(row, measured->high).text);
    else
        fputs("<td></td>", out);
}

// The page may be read far from the machine that was measured.
static const char *reason_of(const struct comparison_row *row) {
    if (row->reason && strcmp(row->reason, perf_no_pmu) == 0)
        return "the measured machine has no PMU";
    return row->reason ? row->reason : "";
}

static void write_remark(FILE *out, const struct comparison_row *row) {
    if (!row->effect && !row->reason)
        return;
    fputs("<tr><td></td><td colspan=6 class='text note'>", out);
    if (row->effect && isnan(row->adjusted))
        html_element(out, "span", "consistent with %s;", row->effect);
    else if (row->effect)
        html_element(out, "span", "consistent with %s, which gives %s;", row->effect,
                     comparison_row_numeral(row, row->adjusted).text);
    html_element(out, "span", "%s", reason_of(row));
    fputs("</td></tr>\n", out);
}

static void write_row(FILE *out, const struct comparison_row *row) {
    fputs("<tr>", out);
    html_element(out, "td class=word", "%s",
                 row->evidence == EVIDENCE_BREAKPOINT ? "debug register" : row->event);
    html_element(out, "td class=word", "%s", evidence_name(row->evidence));
    html_element(out, "td class=text", "%s%s%s%s%s", row->metric ? row->metric : "",
                 row->name && row->metric ? " in " : "", row->name ? row->name : "",
                 row->cpu ? ", on " : "", row->cpu ? row->cpu : "");
    html_element(out, "td", "%s%s", comparison_row_is_estimate(row) ? "estimated " : "",
                 comparison_row_numeral(row, row->simulated).text);
    write_measured(out, row);
    const char *verdict = verdict_name(row->verdict);
    fprintf(out, "<td class='word %s'>%s</td></tr>\n", verdict, verdict);
    write_remark(out, row);
}

// One note names all events that are missing for one reason.
static void write_unavailable(FILE *out, const struct comparison *comparison) {
    const struct comparison_row *previous = NULL;
    vector_each (row, &comparison->rows) {
        if (row->verdict != VERDICT_UNAVAILABLE)
            continue;
        if (previous && strcmp(reason_of(previous), reason_of(row)) == 0) {
            fputs(", ", out);
        } else {
            fputs(previous ? ".</p>\n<p class=note>Unavailable (" : "<p class=note>Unavailable (",
                  out);
            text_write_html(out, reason_of(row));
            fputs("): ", out);
        }
        text_write_html(out, row->event);
        previous = row;
    }
    if (previous)
        fputs(".</p>\n", out);
}

static void write_method_notes(FILE *out, const struct comparison *comparison) {
    bool timed = false, estimated = false;
    vector_each (row, &comparison->rows) {
        timed |= comparison_row_is_timed(row);
        estimated |= comparison_row_is_estimate(row) && row->verdict != VERDICT_UNAVAILABLE;
    }
    if (estimated)
        fputs(
            "<p class=note>An estimated time comes from the model, and stands beside the CPU time "
            "of a native run. Timer samples are of user mode, so their rows leave out the "
            "estimate for page faults.</p>\n",
            out);
    if (timed)
        fputs("<p class=note>Rows of " TIMED_LOADS
              " are shares of a place's loads. They were measured by timing "
              "a sample of the loads in an instrumented run, not by a hardware counter.</p>\n",
              out);
}

void html_verdicts(FILE *out, const struct page *page) {
    if (page->comparison->rows.count == 0)
        return;
    fputs("<h2>Simulated against measured</h2>\n<table>\n<tr><th class=word>event</th>"
          "<th class=word>evidence</th><th class=word>compared with</th><th>simulated</th>"
          "<th>measured</th><th>interval</th><th class=word>verdict</th></tr>\n",
          out);
    vector_each (row, &page->comparison->rows)
        if (row->verdict != VERDICT_UNAVAILABLE)
            write_row(out, row);
    fputs("</table>\n", out);
    write_method_notes(out, page->comparison);
    write_unavailable(out, page->comparison);
    struct plot plot;
    plot_begin(&plot);
    if (plot_comparison(&plot, page->comparison))
        html_plot(out, &plot);
    else
        plot_free(&plot);
}
