#include "plots/view_plot.h"

#include "base/text.h"
#include "plots/class_plot.h"
#include "profile/views/time_split.h"
#include "symbols/symbols.h"

#include <inttypes.h>
#include <string.h>

enum {
    MAX_BARS = 8,
    LABEL_ROOM = 30
};

// The first of the metrics that `quantity` splits into, or 0.
static unsigned first_class(const struct view *view) {
    for (enum cache_level level = 0; view->profile->why && level < CACHE_LEVELS; level++)
        if (view->quantity == METRIC_CACHE(level, CACHE_MISSES))
            return METRIC_CACHE(level, CACHE_COLD);
    return 0;
}

// What each bar is split into.
struct bar_parts {
    unsigned count;
    const char *titles[TIME_PARTS], *const *colours;
};
_Static_assert((int)MISS_CLASSES <= (int)TIME_PARTS, "either split fits");

static struct bar_parts parts_of(const struct view *view) {
    static const char *const time_colours[TIME_PARTS] = {"#d1d5db", "#bfdbfe", "#60a5fa",
                                                         "#1e3a8a", "#fbbf24", "#9a3412"};
    struct bar_parts parts = {1, {""}, miss_class_colours + 1};
    if (view->quantity == METRIC_TIME) {
        parts = (struct bar_parts){TIME_PARTS, .colours = time_colours};
        for (unsigned part = 0; part < parts.count; part++)
            parts.titles[part] = time_parts[part].title;
    } else if (first_class(view)) {
        parts = (struct bar_parts){MISS_CLASSES, .colours = miss_class_colours};
        memcpy(parts.titles, miss_class_names, sizeof miss_class_names);
    }
    return parts;
}

// Times are drawn in seconds.
static void write_edge(struct plot *plot, const struct view *view, uint64_t edge) {
    fprintf(plot->data, " %" PRIu64 "%s", edge, metric_is_time(view->quantity) ? "e-9" : "");
}

// Its place, its label, and where each of its parts starts and the last one ends.
static void write_bar(struct plot *plot, const struct view *view, size_t index) {
    const struct view_row *row = &view->rows.items[index];
    struct view_label label = view_label(view, row);
    char *shorter = symbol_shorten(label.name, LABEL_ROOM), *fitted = text_fit(shorter, LABEL_ROOM);
    fprintf(plot->data, "%zu ", index);
    plot_write_label(plot, fitted);
    struct counts counts = view_counts(view, row);
    uint64_t edge = 0;
    for (unsigned part = 0; part < parts_of(view).count; part++) {
        write_edge(plot, view, edge);
        edge += view->quantity == METRIC_TIME ? time_part_of(&counts, &time_parts[part])
                                              : counts.of[first_class(view) + part];
    }
    write_edge(plot, view, row->weight);
    putc('\n', plot->data);
    free(fitted);
    free(shorter);
    free(label.name);
}

void view_plot(struct plot *plot, const struct view *view) {
    size_t bars = view_hot_rows(view, MAX_BARS);
    plot_begin(plot);
    plot->height = 140 + 34 * (int)bars;
    for (size_t i = 0; i < bars; i++)
        write_bar(plot, view, i);
    plot_write_text(plot->script, "set xlabel ",
                    profile_quantity_label(view->profile, view->quantity), "");
    fprintf(plot->script,
            "\nset xrange [0:*]\nset yrange [%g:-0.6]\nset format x '%%.1s%%c%s'\n"
            "set border 3\nset xtics nomirror\nset ytics nomirror scale 0\nset grid xtics\n"
            "set key above\nset style fill solid noborder\nplot ",
            (double)bars - 0.4, metric_is_time(view->quantity) ? "s" : "");
    struct bar_parts parts = parts_of(view);
    for (unsigned part = 0; part < parts.count; part++)
        fprintf(plot->script,
                "%sdata using %u:1:%u:%u:($1-0.35):($1+0.35):ytic(2) with boxxyerror "
                "linecolor '%s' title '%s'",
                part ? ", " : "", 3 + part, 3 + part, 4 + part, parts.colours[part],
                parts.titles[part]);
    putc('\n', plot->script);
}
