// Listings of source files. A line of the user's is charged for the library code that it calls.
#include "profile/naming/source.h"
#include "profile/views/listing.h"
#include "profile/views/view.h"

#include <string.h>

enum {
    CONTEXT = 3,
    TAB_STOP = 4
};

struct excerpt {
    const struct profile *profile;
    uint32_t file;
    struct source source;     // empty if it cannot be trusted
    VECTOR(uint32_t) numbers; // of the lines to show
};

static char *expand_tabs(const char *line) {
    char *expanded = memory_new(TAB_STOP * strlen(line) + 1, 1), *end = expanded;
    for (; *line; line++) {
        size_t spaces = *line == '\t' ? TAB_STOP - (size_t)(end - expanded) % TAB_STOP : 0;
        if (spaces)
            end = (char *)memset(end, ' ', spaces) + spaces;
        else
            *end++ = *line;
    }
    return expanded;
}

// Gives what is wrong with the file, or NULL.
static char *read_source(struct excerpt *excerpt) {
    const char *path = profile_file_path(excerpt->profile, excerpt->file);
    uint64_t checksum = excerpt->profile->files.items[excerpt->file].checksum;
    if (!source_read(&excerpt->source, path))
        return string_copy("This source file is missing, so only its counts are shown.");
    if (!checksum || checksum == excerpt->source.checksum)
        return NULL;
    source_free(&excerpt->source);
    excerpt->source = (struct source){0};
    return string_copy("This source file has changed since the run, so only its counts are shown.");
}

static int ascending(const void *left, const void *right) {
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

static void choose_lines(struct excerpt *excerpt, const struct view *view, size_t hot) {
    for (size_t i = 0; i < hot; i++) {
        const struct profile_site own = view_own_site(view, &view->rows.items[i]), *site = &own;
        if (site->file != excerpt->file)
            continue;
        vector_push(&excerpt->numbers, site->line);
        for (uint32_t line = site->line > CONTEXT ? site->line - CONTEXT : 1;
             line <= site->line + CONTEXT && line <= excerpt->source.lines.count; line++)
            vector_push(&excerpt->numbers, line);
    }
    vector_sort(&excerpt->numbers, ascending);
}

static void fill_listing(struct listing *listing, struct excerpt *excerpt,
                         const struct view *view) {
    const struct profile *profile = excerpt->profile;
    struct map shown = {0};
    vector_each (number, &excerpt->numbers) {
        if (map_get(&shown, *number))
            continue;
        bool has_text = *number > 0 && *number <= excerpt->source.lines.count;
        vector_push(
            &listing->lines,
            (struct listing_line){
                .label = string_format("%u", *number),
                .text = has_text ? expand_tabs(excerpt->source.lines.items[*number - 1]) : NULL,
                .after_gap = has_text && listing->lines.count && !map_get(&shown, *number - 1)});
        map_set(&shown, *number, listing->lines.count);
    }
    vector_each (row, &view->rows) {
        const struct profile_site own = view_own_site(view, row), *site = &own;
        uint64_t index = site->file == excerpt->file ? map_get(&shown, site->line) : 0;
        if (!index)
            continue;
        struct listing_line *line = vector_reach(&listing->lines, index - 1);
        view_add_counts(view, row, &line->counts);
        if (!line->text)
            line->text = string_format("(in %s)", profile_site_function(profile, site));
    }
    map_free(&shown);
}

static struct listing list_file(const struct view *view, size_t hot, uint32_t file) {
    struct excerpt excerpt = {.profile = view->profile, .file = file};
    struct listing listing = {.title = string_copy(profile_file_path(view->profile, file)),
                              .trouble = read_source(&excerpt)};
    choose_lines(&excerpt, view, hot);
    fill_listing(&listing, &excerpt, view);
    source_free(&excerpt.source);
    vector_free(&excerpt.numbers);
    return listing;
}

void listings_add_source(struct listings *listings, const struct profile *profile,
                         unsigned quantity, size_t places) {
    struct view view;
    view_build(&view, profile, VIEW_OWN_LINE, quantity);
    size_t hot = view_hot_rows(&view, places);
    struct map listed = {0};
    for (size_t i = 0; i < hot; i++) {
        uint32_t file = view_own_site(&view, &view.rows.items[i]).file;
        if (file && !map_get(&listed, file))
            vector_push(&listings->all, list_file(&view, hot, file));
        map_set(&listed, file, 1);
    }
    map_free(&listed);
    view_free(&view);
}

void listings_free(struct listings *listings) {
    vector_each (listing, &listings->all) {
        vector_each (line, &listing->lines) {
            free(line->label);
            free(line->text);
        }
        vector_free(&listing->lines);
        free(listing->title);
        free(listing->trouble);
    }
    vector_free(&listings->all);
}
