// Tried fixes.
#include "base/text.h"
#include "plots/html/parts.h"

#include <string.h>

static void write_row(FILE *out, const struct profile *profile, const char *name,
                      const struct metrics *totals) {
    fputs("<tr>", out);
    for (size_t i = 0; i < PREDICTED_METRICS; i++) {
        enum metric metric = predicted_metrics[i];
        if (profile->has[metric] && metric == METRIC_TIME)
            html_element(out, "td", "%s", text_duration(totals->count[metric]).text);
        else if (profile->has[metric])
            html_count_cell(out, totals->count[metric]);
    }
    html_element(out, "td class=text", "%s", name);
    fputs("</tr>\n", out);
}

static void write_declaration(FILE *out, const char *declaration) {
    char *copy = string_copy(declaration);
    fputs("<pre>", out);
    for (char *rest = copy; rest; putc('\n', out))
        text_write_html(out, strsep(&rest, "\n"));
    fputs("</pre>\n", out);
    free(copy);
}

void html_predictions(FILE *out, const struct page *page) {
    const struct predictions *predictions = page->predictions;
    if (!predictions || !predictions->tried)
        return;
    html_element(out, "h2", "%s", predictions_title);
    if (!predictions->all.count) {
        html_element(out, "p", "%s", no_predictions);
        return;
    }
    fputs("<ol>\n", out);
    vector_each (prediction, &predictions->all) {
        fputs("<li>", out);
        html_element(out, "code", "%s", prediction->change);
        html_element(out, "p", "%s", prediction->text);
        if (prediction->declaration && prediction->gains)
            write_declaration(out, prediction->declaration);
        fputs("</li>\n", out);
    }
    fputs("</ol>\n<table>\n<tr>", out);
    for (size_t i = 0; i < PREDICTED_METRICS; i++)
        if (page->profile->has[predicted_metrics[i]])
            html_element(out, "th", "%s", metric_label(predicted_metrics[i]));
    fputs("<th class=text>try</th></tr>\n", out);
    write_row(out, page->profile, "none", &predictions->all.items->before);
    vector_each (prediction, &predictions->all)
        write_row(out, page->profile, prediction->change, &prediction->totals);
    fputs("</table>\n", out);
}
