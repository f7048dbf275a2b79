// The estimated time of a whole run, as text.
#include "base/text.h"
#include "cli/profile/summary.h"
#include "cli/terminal/message.h"
#include "cli/terminal/table.h"
#include "profile/views/time_split.h"

// Frees the sentence.
static void print_sentence(FILE *out, char *sentence) {
    paragraph(out, "", "%s", sentence);
    free(sentence);
}

void print_time_summary(FILE *out, const struct profile *profile) {
    if (!profile->has[METRIC_TIME])
        return;
    putc('\n', out);
    print_sentence(out, time_headline(profile));
    struct table table = {0};
    table_column(&table, "", COLUMN_WORD);
    table_column(&table, "", COLUMN_NUMBER);
    table_column(&table, "", COLUMN_NUMBER);
    for (const struct time_part *part = time_parts; part < time_parts + TIME_PARTS; part++) {
        if (!time_part_exists(profile, part))
            continue;
        uint64_t time = time_part_of(&profile->totals, part);
        table_format(&table, "  %s", part->title);
        table_text(&table, text_duration(time).text);
        table_percent(&table, time, profile->totals.of[METRIC_TIME]);
    }
    table_print(&table, out);
    print_sentence(out, branches_headline(profile));
    if (!profile->why)
        paragraph(out, "", "Add --why for the time of each data object, and for findings.");
}

void print_time_legend(FILE *out, const struct profile *profile) {
    if (!profile->has[METRIC_TIME])
        return;
    putc('\n', out);
    paragraph(out, "", "%s", time_legend);
}
