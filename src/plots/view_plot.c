#include "plots/view_plot.h"

#include "base/text.h"
#include "plots/class_plot.h"
#include "symbols/symbols.h"

#include <inttypes.h>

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

// Its place, its label, and where each of its parts starts and the last one ends.
static void write_bar(struct plot *plot, const struct view *view, size_t index) {
    const struct view_row *row = &view->rows.items[index];
    struct view_label label = view_label(view, row);
    char *shorter = symbol_shorten(label.name, LABEL_ROOM), *fitted = text_fit(shorter, LABEL_ROOM);
    fprintf(plot->data, "%zu ", index);
    plot_write_label(plot, fitted);
    struct counts counts = view_counts(view, row);
    uint64_t edge = 0;
    for (unsigned class = 0; first_class(view) && class < MISS_CLASSES; class ++) {
        fprintf(plot->data, " %" PRIu64, edge);
        edge += counts.of[first_class(view) + class];
    }
    fprintf(plot->data, "%s %" PRIu64 "\n", first_class(view) ? "" : " 0", row->weight);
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
                    profile_quantity_name(view->profile, view->quantity), "");
    fprintf(plot->script,
            "\nset xrange [0:*]\nset yrange [%g:-0.6]\nset format x '%%.1s%%c'\n"
            "set border 3\nset xtics nomirror\nset ytics nomirror scale 0\nset grid xtics\n"
            "set key above\nset style fill solid noborder\nplot ",
            (double)bars - 0.4);
    for (unsigned part = 0; part < (first_class(view) ? MISS_CLASSES : 1); part++)
        fprintf(plot->script,
                "%sdata using %u:1:%u:%u:($1-0.35):($1+0.35):ytic(2) with boxxyerror "
                "linecolor '%s' title '%s'",
                part ? ", " : "", 3 + part, 3 + part, 4 + part,
                miss_class_colours[first_class(view) ? part : 1],
                first_class(view) ? miss_class_names[part] : "");
    putc('\n', plot->script);
}
