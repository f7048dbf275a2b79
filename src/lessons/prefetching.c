#include "lessons/lesson.h"

#include <inttypes.h>

EMBED_WORKLOAD(prefetching);

enum {
    BYTES = 8 << 20,
    TOY_LINES = 16,
    PAGE = 4096,
    // Under LRU, the 4 lines that a stream has fetched ahead must outlast the 4 read meanwhile.
    LINES_FOR_A_STREAM = 8,
};

static const struct {
    const char *name, *changes;
} prefetchers[] = {
    [PREFETCH_NONE] = {"none", "l1d.prefetch=none"},
    [PREFETCH_NEXT_LINE] = {"next-line", "l1d.prefetch=next-line"},
    [PREFETCH_STREAM] = {"stream", "l1d.prefetch=stream"},
};

static const struct {
    const char *name;
    uint64_t stride; // in lines
    // For each prefetcher, the misses in a page before it takes over; 0 if it never does.
    uint64_t to_start[COUNT_OF(prefetchers)];
} orders[] = {
    {"forward", 1, {[PREFETCH_NEXT_LINE] = 1, [PREFETCH_STREAM] = 2}},
    {"backward", 1, {[PREFETCH_STREAM] = 2}},
    {"skipping", 2, {0}},
    {"scattered", 2, {0}},
};

static void add_series(struct lesson_plan *plan, enum prefetch prefetch, uint64_t bytes) {
    uint64_t pages = (bytes + PAGE - 1) / PAGE;
    bool own = prefetch == plan->machine.caches[LEVEL_L1D].prefetch;
    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        uint64_t reads = bytes / plan->line / orders[i].stride;
        uint64_t to_start = orders[i].to_start[prefetch];
        lesson_add(plan,
                   (struct lesson_case){prefetchers[prefetch].name, (double)i, orders[i].name,
                                        "walk", .steps = reads,
                                        .first = (double)(to_start ? to_start * pages : reads),
                                        .changes = own ? NULL : prefetchers[prefetch].changes},
                   "%s %" PRIu64 " %" PRIu64, orders[i].name, bytes, plan->line);
        if (to_start)
            lesson_work_out(plan,
                            lesson_text(plan,
                                        "Pages x misses in each = %s x %s = %s. The other %s "
                                        "lines are prefetched before they are read.",
                                        FIGURE(pages), FIGURE(to_start), FIGURE(to_start * pages),
                                        FIGURE(reads - to_start * pages)));
    }
}

static void plan(struct lesson_plan *plan) {
    uint64_t bytes = plan->toy ? TOY_LINES * plan->line : BYTES;
    add_series(plan, PREFETCH_NONE, bytes);
    add_series(plan, PREFETCH_NEXT_LINE, bytes);
    if (plan->lines >= LINES_FOR_A_STREAM)
        add_series(plan, PREFETCH_STREAM, bytes);
    else
        plan->lacking =
            lesson_text(plan, "To see the stream prefetcher too, --set l1d.size=%" PRIu64,
                        LINES_FOR_A_STREAM * plan->line);
    plan->givens = lesson_text(plan, "The array has %s bytes%s.", FIGURE(bytes),
                               bytes <= PAGE ? ", all in one page" : "");
}

const struct lesson lesson_prefetching = {
    .name = "prefetching",
    .summary = "A prefetcher hides only the misses that it can guess",
    .workload = WORKLOAD(prefetching),
    .series_title = "prefetcher",
    .x_title = "order",
    .axis_title = "Order of the reads",
    .axis = AXIS_NAMES,
    .counted = "L1 misses",
    .step = "read",
    .steps = "reads",
    .formula =
        "Each read is of a new line, and so a compulsory miss unless it was prefetched. No "
        "prefetcher leaves its 4K page. \"next-line\" fetches the line after one that misses "
        "or is first used, so a forward walk misses once in a page. \"stream\" waits for "
        "misses in two neighbouring lines and then runs ahead in their direction: twice in a "
        "page, either way. \"skipping\" and \"scattered\" read only every other line, in "
        "order or not, so neither prefetcher helps them.",
    .explanation =
        "Prefetching bets on spatial locality beyond the line. It hides latency but saves "
        "no traffic, since each line is still fetched. A wrong guess adds traffic and "
        "takes room: when skipping, next-line fetches twice the lines and saves no miss. "
        "The model has no time, so its prefetches are never late, as real ones can be.",
    .on_hardware = "What is measured has this processor's own prefetchers, whatever its row names. "
                   "Most also follow a constant stride, and so help with skipping. The time of "
                   "scattered is that of a read with no help from them, and often a TLB miss too.",
    .plan = plan,
};
