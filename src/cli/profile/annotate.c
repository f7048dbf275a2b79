// Listings as text.
#include "cli/profile/summary.h"
#include "cli/terminal/message.h"
#include "cli/terminal/table.h"
#include "profile/views/listing.h"
#include "profile/views/time_split.h"

#include <string.h>

// Deeply nested code would otherwise leave no room for itself.
static size_t common_indent(const struct listing *listing) {
    size_t least = SIZE_MAX;
    for (size_t i = 0; i < listing->lines.count; i++) {
        const char *text = listing->lines.items[i].text;
        size_t indent = strspn(text, " ");
        if (text[indent] && indent < least)
            least = indent;
    }
    return least;
}

static void add_line(struct table *table, const struct listing_line *line, const unsigned shown[2],
                     size_t indent) {
    if (line->after_gap)
        for (size_t i = 0; i < table->columns.count; i++)
            table_text(table, i + 2 == table->columns.count ? "..." : "");
    for (size_t i = 0; i < (shown[1] == shown[0] ? 1 : 2); i++) {
        uint64_t count = line->counts.of[shown[i]];
        table_text(table, count ? quantity_text(shown[i], count).text : ".");
        if (shown[i] == METRIC_TIME)
            table_text(table, time_share(&line->counts, METRIC_TIME_MEMORY).text);
    }
    table_text(table, line->label);
    table_text(table, line->text + strnlen(line->text, indent));
}

static void print_listing(FILE *out, const struct profile *profile, const struct listing *listing,
                          unsigned quantity) {
    putc('\n', out);
    paragraph(out, "-- ", "%s", listing->title);
    if (listing->trouble)
        paragraph(out, "   ", "%s", listing->trouble);
    unsigned shown[2] = {quantity, profile_companion(profile, quantity)};
    struct table table = {0};
    for (size_t i = 0; i < (shown[1] == quantity ? 1 : 2); i++) {
        table_column(&table, profile_quantity_title(profile, shown[i]), COLUMN_NUMBER);
        if (shown[i] == METRIC_TIME)
            table_column(&table, time_share_title(METRIC_TIME_MEMORY), COLUMN_NUMBER);
    }
    table_column(&table, "", COLUMN_NUMBER);
    table_column(&table, "", COLUMN_CODE);
    size_t indent = common_indent(listing);
    for (size_t i = 0; i < listing->lines.count; i++)
        add_line(&table, &listing->lines.items[i], shown, indent);
    table_print(&table, out);
}

void print_annotation(FILE *out, const struct profile *profile, unsigned quantity, size_t places) {
    struct listings listings = {0};
    listings_add_source(&listings, profile, quantity, places);
    if (listings.all.count == 0) {
        putc('\n', out);
        paragraph(out, "", "No source lines are known for the hottest code; build it with -g.");
    }
    listings_add_code(&listings, profile, quantity, places);
    vector_each (listing, &listings.all)
        print_listing(out, profile, listing, quantity);
    listings_free(&listings);
}
