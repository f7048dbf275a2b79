// Lines whose accesses often cross from one cache line into the next.
#include "base/text.h"
#include "profile/findings/writing.h"
#include "profile/view.h"

// Of all loads and stores.
enum {
    SMALLEST_SHARE = 100
};

static void write_splits(FILE *out, const struct view *view, const struct view_row *row) {
    const struct profile *profile = view->profile;
    struct counts counts = view_counts(view, row);
    write_place(out, profile, &profile->sites.items[row->first]);
    fprintf(out,
            " crosses a cache line's edge in %s of its %s accesses, and each of those takes two "
            "lookups. Align the data to the width of the access.",
            text_count(row->weight).text,
            text_count(counts.of[METRIC_LOADS] + counts.of[METRIC_STORES]).text);
}

void findings_add_splits(struct findings *findings, const struct profile *profile) {
    uint64_t accesses = profile->totals.of[METRIC_LOADS] + profile->totals.of[METRIC_STORES];
    if (profile->totals.of[METRIC_SPLITS] < accesses / SMALLEST_SHARE)
        return;
    struct view view;
    view_build(&view, profile, VIEW_LINE, METRIC_SPLITS);
    for (size_t i = 0; i < MOST_OF_A_KIND && i < view.rows.count; i++) {
        const struct view_row *row = &view.rows.items[i];
        if (row->weight < FEWEST_EVENTS || row->weight < accesses / SMALLEST_SHARE ||
            is_in_loader(profile, &profile->sites.items[row->first]))
            continue;
        struct draft draft;
        draft_begin(&draft);
        write_splits(draft.out, &view, row);
        draft_finish(&draft, findings, "Split accesses");
    }
    view_free(&view);
}
