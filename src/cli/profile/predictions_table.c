#include "cli/profile/predictions_table.h"

#include "base/text.h"
#include "cli/terminal/message.h"
#include "cli/terminal/table.h"

#include <string.h>

enum {
    CODE_INDENT = 7
};

static void print_declaration(FILE *out, const char *declaration) {
    char *copy = string_copy(declaration);
    for (char *rest = copy; rest;) {
        char *line = text_fit(strsep(&rest, "\n"), TEXT_COLUMNS - CODE_INDENT);
        fprintf(out, "%*s%s\n", CODE_INDENT, "", line);
        free(line);
    }
    free(copy);
}

static void add_totals(struct table *table, const struct profile *profile,
                       const struct metrics *totals) {
    for (size_t i = 0; i < PREDICTED_METRICS; i++) {
        enum metric metric = predicted_metrics[i];
        if (profile->has[metric])
            table_text(
                table,
                (metric == METRIC_TIME ? text_duration : text_count)(totals->count[metric]).text);
    }
}

static void print_table(FILE *out, const struct profile *profile,
                        const struct predictions *predictions) {
    struct table table = {0};
    table_column(&table, "try", COLUMN_WORD);
    for (size_t i = 0; i < PREDICTED_METRICS; i++)
        if (profile->has[predicted_metrics[i]])
            table_column(&table, metric_label(predicted_metrics[i]), COLUMN_NUMBER);
    table_text(&table, "none");
    add_totals(&table, profile, &predictions->all.items->before);
    for (size_t i = 0; i < predictions->all.count; i++) {
        table_format(&table, "%zu", i + 1);
        add_totals(&table, profile, &predictions->all.items[i].totals);
    }
    putc('\n', out);
    table_print(&table, out);
}

void print_predictions(FILE *out, const struct profile *profile,
                       const struct predictions *predictions) {
    if (predictions->tried && !predictions->all.count)
        fprintf(out, "\n%s\n", no_predictions);
    if (!predictions->all.count)
        return;
    fprintf(out, "\n%s:\n", predictions_title);
    for (size_t i = 0; i < predictions->all.count; i++) {
        const struct try_prediction *prediction = &predictions->all.items[i];
        char lead[32];
        snprintf(lead, sizeof lead, "%zu. ", i + 1);
        paragraph(out, lead, "%s", prediction->change);
        paragraph(out, "   ", "%s", prediction->text);
        if (prediction->declaration && prediction->gains)
            print_declaration(out, prediction->declaration);
    }
    print_table(out, profile, predictions);
}
