// What --why found, as text.
#include "cli/profile/summary.h"
#include "cli/terminal/message.h"
#include "cli/terminal/table.h"
#include "profile/findings/findings.h"
#include "profile/views/access_point.h"

void print_findings(FILE *out, const struct profile *profile) {
    if (!profile->why)
        return;
    struct findings findings;
    findings_build(&findings, profile);
    fprintf(out, "\n%s\n", findings.all.count ? "Findings:" : findings_absence(profile));
    vector_each (finding, &findings.all)
        paragraph(out, "- ", "%s: %s", finding->kind, finding->text);
    findings_free(&findings);
}

static void add_access_point(struct table *table, const struct profile *profile,
                             const struct access_points *points, const struct access_point *point) {
    struct access_point_text text = access_point_text(profile, points, point);
    table_count(table, point->misses);
    table_text(table, text.class.text);
    table_text(table, text.stride.text);
    table_text(table, text.used.text);
    table_text(table, text.object);
    table_note(table, "at %s%s%s", text.line, point->evictor ? ", mostly evicted by " : "",
               point->evictor ? text.evictor : "");
    free(text.line);
}

void print_access_points(FILE *out, const struct profile *profile, enum view_key key,
                         size_t row_limit) {
    struct access_points points;
    (key == VIEW_DATA ? access_points_build_merged : access_points_build)(&points, profile);
    if (points.all.count) {
        struct table table = {0};
        table_column(&table, metric_name(METRIC_CACHE(points.level, CACHE_MISSES)), COLUMN_NUMBER);
        table_column(&table, "mostly", COLUMN_WORD);
        table_column(&table, "stride", COLUMN_NUMBER);
        table_column(&table, "used", COLUMN_NUMBER);
        table_column(&table, "data, by the line that uses it", COLUMN_NAME);
        for (size_t i = 0; i < access_points_hot(&points, row_limit); i++)
            add_access_point(&table, profile, &points, &points.all.items[i]);
        putc('\n', out);
        table_print(&table, out);
    }
    access_points_free(&points);
}
