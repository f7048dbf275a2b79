// What --why found, as text.
#include "cli/profile/summary.h"
#include "cli/terminal/message.h"
#include "cli/terminal/table.h"
#include "profile/findings/findings.h"
#include "profile/views/crossing.h"

void print_findings(FILE *out, const struct profile *profile) {
    if (!profile->why)
        return;
    struct findings findings;
    findings_build(&findings, profile);
    fputs(findings.all.count ? "\nFindings:\n" : "\nNo findings.\n", out);
    vector_each (finding, &findings.all)
        paragraph(out, "- ", "%s: %s", finding->kind, finding->text);
    findings_free(&findings);
}

static void add_crossing(struct table *table, const struct profile *profile,
                         const struct crossings *crossings, const struct crossing *crossing) {
    struct crossing_text text = crossing_text(profile, crossings, crossing);
    table_count(table, crossing->misses);
    table_text(table, text.class.text);
    table_text(table, text.stride.text);
    table_text(table, text.used.text);
    table_text(table, text.object);
    table_note(table, "at %s%s%s", text.line, crossing->evictor ? ", mostly evicted by " : "",
               crossing->evictor ? text.evictor : "");
    free(text.line);
}

void print_crossings(FILE *out, const struct profile *profile, size_t row_limit) {
    struct crossings crossings;
    crossings_build(&crossings, profile);
    if (crossings.all.count) {
        struct table table = {0};
        table_column(&table, metric_name(METRIC_CACHE(crossings.level, CACHE_MISSES)),
                     COLUMN_NUMBER);
        table_column(&table, "mostly", COLUMN_WORD);
        table_column(&table, "stride", COLUMN_NUMBER);
        table_column(&table, "used", COLUMN_NUMBER);
        table_column(&table, "data, by the line that uses it", COLUMN_NAME);
        for (size_t i = 0; i < crossings_hot(&crossings, row_limit); i++)
            add_crossing(&table, profile, &crossings, &crossings.all.items[i]);
        putc('\n', out);
        table_print(&table, out);
    }
    crossings_free(&crossings);
}
