// A view as a table. As many quantities are shown as leave room for the names.
#include "base/text.h"
#include "cli/profile/function_names.h"
#include "cli/profile/summary.h"
#include "cli/terminal/message.h"
#include "cli/terminal/table.h"
#include "symbols/symbols.h"

#include <string.h>

enum {
    MAX_SHOWN = 4,
    ROOM_FOR_NAMES = 32,
    GAP = 2,
    SHARE_WIDTH = 6
};

struct printer {
    const struct view *view;
    struct function_names functions;
    struct table table;
    unsigned shown[MAX_SHOWN], shown_count;
    unsigned samples; // the sampled event that is shown as "samples"
    size_t width;     // of the columns so far
};

static void offer(struct printer *printer, unsigned quantity) {
    const struct profile *profile = printer->view->profile;
    if (quantity >= QUANTITY_COUNT || printer->shown_count == MAX_SHOWN ||
        (printer->shown_count && !view_has(profile, printer->view->key, quantity)))
        return;
    for (unsigned i = 0; i < printer->shown_count; i++)
        if (printer->shown[i] == quantity)
            return;
    const char *title =
        quantity == printer->samples ? "samples" : profile_quantity_title(profile, quantity);
    size_t digits = strlen(text_count(profile->totals.of[quantity]).text);
    size_t width = GAP + (digits > strlen(title) ? digits : strlen(title));
    if (printer->shown_count && printer->width + width > TEXT_COLUMNS - ROOM_FOR_NAMES)
        return;
    printer->width += width;
    printer->shown[printer->shown_count++] = quantity;
    table_column(&printer->table, title, COLUMN_NUMBER);
}

static void add_columns(struct printer *printer) {
    const struct view *view = printer->view;
    const struct profile *profile = view->profile;
    table_column(&printer->table, "share", COLUMN_NUMBER);
    printer->width = SHARE_WIDTH + GAP;
    offer(printer, view->quantity);
    offer(printer, printer->samples);
    offer(printer, profile_main_quantity(profile));
    offer(printer, METRIC_INSTRUCTIONS);
    enum cache_level last = machine_last_level(&profile->machine);
    if (last != CACHE_LEVELS)
        offer(printer, METRIC_CACHE(last, CACHE_MISSES));
    table_column(&printer->table, view_key_names[view->key], COLUMN_CODE);
}

static void add_counts(struct printer *printer, const struct counts *counts) {
    const struct view *view = printer->view;
    table_percent(&printer->table, counts->of[view->quantity],
                  view->profile->totals.of[view->quantity]);
    for (unsigned i = 0; i < printer->shown_count; i++)
        table_count(&printer->table, counts->of[printer->shown[i]]);
}

static void add_function(struct printer *printer, const struct view_row *row) {
    uint32_t function = printer->view->profile->sites.items[row->first].function;
    char *name = function_names_get(&printer->functions, function, TEXT_COLUMNS - printer->width);
    table_text(&printer->table, name);
    free(name);
}

static void add_name(struct printer *printer, const struct view_row *row) {
    struct view_label label = view_label(printer->view, row);
    size_t room = TEXT_COLUMNS - printer->width;
    char *shorter = symbol_shorten(label.name, room), *name = text_fit(shorter, room);
    char *function = symbol_shorten(label.function, 0);
    table_format(&printer->table, "%s%s%s%s", name, *function || *label.remark ? " " : "", function,
                 label.remark);
    free(shorter);
    free(name);
    free(function);
    free(label.name);
}

static void add_rest(struct printer *printer, size_t first) {
    const struct view *view = printer->view;
    struct counts rest = {{0}};
    for (size_t i = first; i < view->rows.count; i++)
        view_add_counts(view, &view->rows.items[i], &rest);
    add_counts(printer, &rest);
    table_format(&printer->table, "(%s more)", text_count(view->rows.count - first).text);
}

static void explain_samples(FILE *out, const struct printer *printer) {
    for (unsigned i = 0; i < printer->shown_count; i++)
        if (printer->shown[i] == printer->samples)
            paragraph(out, "", "The samples were measured, of %s.",
                      strchr(profile_quantity_name(printer->view->profile, printer->samples), '.') +
                          1);
}

void print_view(FILE *out, const struct view *view, size_t row_limit) {
    struct printer printer = {.view = view,
                              .functions = function_names_of(view->profile),
                              .samples = view_first_sampled(view->profile, view->key)};
    add_columns(&printer);
    size_t shown = view->rows.count < row_limit ? view->rows.count : row_limit;
    for (size_t i = 0; i < shown; i++) {
        struct counts counts = view_counts(view, &view->rows.items[i]);
        add_counts(&printer, &counts);
        (view->key == VIEW_FUNCTION ? add_function : add_name)(&printer, &view->rows.items[i]);
    }
    function_names_free(&printer.functions);
    if (shown < view->rows.count)
        add_rest(&printer, shown);
    add_counts(&printer, &view->profile->totals);
    table_text(&printer.table, "(total)");
    table_print(&printer.table, out);
    explain_samples(out, &printer);
}
