// Lines that wait long for data, although nothing is wrong with its layout.
#include "profile/findings/stakes.h"
#include "profile/findings/writing.h"

static struct finding write_point(FILE *out, const struct profile *profile,
                                  const struct access_points *points,
                                  const struct access_point *point) {
    struct finding finding = {
        .kind = "Slow misses", .events = point->misses, .object = point->object};
    write_subject(out, profile, point->site);
    fprintf(out, " has %s misses in %s on ", text_count(point->misses).text,
            cache_level_names[points->level]);
    write_object(out, profile, point->finest);
    putc('.', out);
    finding.time = write_stake(out, profile, (struct stake){.waiting = point->line_wait});
    fputs(point->stride
              ? " Their stride is regular: make the data smaller, or do more with each part while "
                "it is in the cache."
              : " They have no regular stride for a prefetcher to follow: store the data in the "
                "order in which it is visited, or prefetch it if its addresses are known early.",
          out);
    write_caller_hint(out, profile, point->site);
    return finding;
}

void findings_add_slow_misses(struct findings *findings, const struct profile *profile,
                              const struct access_points *points, const bool *told) {
    vector_each (point, &points->all) {
        if (told[point - points->all.items] ||
            !is_costly(profile, point->misses, point->line_wait) ||
            is_shared(point->misses, point->coherence_misses) || is_out_of_reach(profile, point))
            continue;
        struct draft draft;
        draft_begin(&draft);
        draft_finish(&draft, findings, write_point(draft.out, profile, points, point));
    }
}
