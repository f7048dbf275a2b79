// Lines whose accesses often cross from one cache line into the next.
#include "base/text.h"
#include "profile/findings/stakes.h"
#include "profile/findings/writing.h"
#include "profile/views/view.h"

enum {
    SMALLEST_SHARE = 100, // of all loads and stores
    MOST_LINES = 200,
};

// Neighbouring lines make one finding.
struct split_loop {
    const struct profile_site *site; // on its worst line
    size_t line_count;
    uint64_t splits, accesses;
};

static void write_loop(FILE *out, const struct profile *profile, const struct split_loop *loop) {
    (loop->line_count > 1 ? write_place : write_subject)(out, profile, loop->site);
    if (loop->line_count > 1)
        fprintf(out, ", with %s near it,", text_counted(loop->line_count - 1, "line").text);
    fprintf(out,
            " crosses a cache line's edge in %s of its %s accesses, and each of those takes two "
            "lookups. Align the data to the width of the access.",
            text_count(loop->splits).text, text_count(loop->accesses).text);
}

// A miss costs far more than a split, so aligning data that misses as often gains little.
static bool would_gain(const struct profile *profile, const struct profile_site *site,
                       const struct counts *counts) {
    return counts->of[METRIC_SPLITS] / 2 > counts->of[METRIC_CACHE(LEVEL_L1D, CACHE_MISSES)] &&
           !profile_site_is_in_loader(profile, site) && !is_in_c_library(profile, site);
}

void findings_add_splits(struct findings *findings, const struct profile *profile) {
    uint64_t fewest = all_accesses(profile) / SMALLEST_SHARE;
    if (profile->totals.of[METRIC_SPLITS] < fewest)
        return;
    struct view view;
    view_build(&view, profile, VIEW_OWN_LINE, METRIC_SPLITS);
    struct split_loop loops[MOST_LINES], *end = loops;
    for (size_t i = 0; i < MOST_LINES && i < view.rows.count; i++) {
        const struct profile_site *site = view_busiest_site(&view, &view.rows.items[i]);
        struct counts counts = view_counts(&view, &view.rows.items[i]);
        if (!would_gain(profile, site, &counts))
            continue;
        struct split_loop *loop = loops;
        while (loop < end && !are_in_one_loop(profile, loop->site, site))
            loop++;
        if (loop == end)
            *end++ = (struct split_loop){.site = site};
        loop->line_count++;
        loop->splits += counts.of[METRIC_SPLITS];
        loop->accesses += counts.of[METRIC_LOADS] + counts.of[METRIC_STORES];
    }
    for (const struct split_loop *loop = loops; loop < end; loop++) {
        if (loop->splits < FEWEST_EVENTS || loop->splits < fewest)
            continue;
        struct draft draft;
        draft_begin(&draft);
        write_loop(draft.out, profile, loop);
        uint64_t time = write_stake_of_splits(draft.out, profile, loop->splits);
        write_caller_hint(draft.out, profile, loop->site);
        draft_finish(
            &draft, findings,
            (struct finding){.kind = "Split accesses", .events = loop->splits, .time = time});
    }
    view_free(&view);
}
