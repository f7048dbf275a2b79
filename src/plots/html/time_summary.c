// The estimated time of the whole run.
#include "base/text.h"
#include "plots/html/parts.h"
#include "profile/views/time_split.h"

// Frees the sentence.
static void write_sentence(FILE *out, char *sentence) {
    html_element(out, "p", "%s.", sentence);
    free(sentence);
}

void html_time_summary(FILE *out, const struct page *page) {
    const struct profile *profile = page->profile;
    if (!profile->has[METRIC_TIME])
        return;
    fputs("<h2>Estimated time</h2>\n", out);
    write_sentence(out, time_headline(profile));
    fprintf(out, "<table>\n<tr><th>share</th><th>%s</th><th></th></tr>\n",
            profile_quantity_title(profile, METRIC_TIME));
    for (const struct time_part *part = time_parts; part < time_parts + TIME_PARTS; part++) {
        if (!time_part_exists(profile, part))
            continue;
        uint64_t time = time_part_of(&profile->totals, part);
        fputs("<tr>", out);
        html_share_cell(out, time, profile->totals.of[METRIC_TIME]);
        fprintf(out, "<td>%s</td><td class=word>%s</td></tr>\n", text_duration(time).text,
                part->title);
    }
    fputs("</table>\n", out);
    write_sentence(out, branches_headline(profile));
    html_element(out, "p class=note", "%s", time_legend);
}
