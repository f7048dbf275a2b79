#include "base/text.h"
#include "profile/export/export.h"

#include <inttypes.h>

static void write_row(FILE *out, const struct view *view, const struct view_row *row) {
    struct view_label label = view_label(view, row);
    text_write_csv(out, label.name);
    putc(',', out);
    text_write_csv(out, label.module);
    putc(',', out);
    text_write_csv(out, label.file);
    free(label.name);
    struct counts counts = view_counts(view, row);
    for (unsigned quantity = 0; quantity < QUANTITY_COUNT; quantity++) {
        if (!view_has(view->profile, view->key, quantity))
            continue;
        if (counts.of[quantity]) {
            fprintf(out, ",%" PRIu64, counts.of[quantity]);
        } else { // most are, and printf would take most of the time
            putc_unlocked(',', out);
            putc_unlocked('0', out);
        }
    }
    putc('\n', out);
}

void export_csv(FILE *out, const struct view *view, size_t row_limit) {
    fputs("name,module,file", out);
    for (unsigned quantity = 0; quantity < QUANTITY_COUNT; quantity++) {
        if (view_has(view->profile, view->key, quantity)) {
            putc(',', out);
            text_write_csv(out, profile_quantity_name(view->profile, quantity));
        }
    }
    putc('\n', out);
    for (size_t i = 0; i < view->rows.count && i < row_limit; i++)
        write_row(out, view, &view->rows.items[i]);
}
