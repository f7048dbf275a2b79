// Annotated source and disassembly, with hotter lines darker.
#include "plots/html/parts.h"
#include "profile/views/listing.h"
#include "profile/views/time_split.h"

#include <math.h>

static void write_line(FILE *out, const struct page *page, const struct listing_line *line,
                       unsigned companion) {
    uint64_t count = line->counts.of[page->quantity],
             total = page->profile->totals.of[page->quantity];
    fprintf(out, "<tr%s style='--heat:%.0f%%'>", line->after_gap ? " class=gap" : "",
            total ? 55 * sqrt((double)count / (double)total) : 0);
    fprintf(out, "<td>%s</td>", count ? quantity_text(page->quantity, count).text : "");
    if (page->quantity == METRIC_TIME)
        fprintf(out, "<td>%s</td>", time_share(&line->counts, METRIC_TIME_MEMORY).text);
    count = line->counts.of[companion];
    if (companion != page->quantity)
        fprintf(out, "<td>%s</td>", count ? quantity_text(companion, count).text : "");
    html_element(out, "td class=label", "%s", line->label);
    html_element(out, "td class=text", "%s", line->text);
    fputs("</tr>\n", out);
}

static void write_listing(FILE *out, const struct page *page, const struct listing *listing) {
    const struct profile *profile = page->profile;
    unsigned companion = profile_companion(profile, page->quantity);
    html_element(out, "h3", "%s", listing->title);
    if (listing->trouble)
        html_element(out, "p class=warning", "%s", listing->trouble);
    fputs("<table class=listing>\n<tr>", out);
    html_element(out, "th", "%s", profile_quantity_label(profile, page->quantity));
    if (page->quantity == METRIC_TIME)
        html_element(out, "th", "%s", time_share_title(METRIC_TIME_MEMORY));
    if (companion != page->quantity)
        html_element(out, "th", "%s", profile_quantity_label(profile, companion));
    fputs("<th></th><th></th></tr>\n", out);
    vector_each (line, &listing->lines)
        write_line(out, page, line, companion);
    fputs("</table>\n", out);
}

// Frees the listings.
static void write_section(FILE *out, const struct page *page, const char *title,
                          struct listings *listings) {
    if (listings->all.count)
        html_element(out, "h2", "%s", title);
    vector_each (listing, &listings->all)
        write_listing(out, page, listing);
    listings_free(listings);
}

void html_listings(FILE *out, const struct page *page) {
    struct listings listings = {0};
    listings_add_source(&listings, page->profile, page->quantity, page->rows);
    write_section(out, page, "Source", &listings);
    listings_add_code(&listings, page->profile, page->quantity, page->rows);
    write_section(out, page, "Instructions", &listings);
}
