#include "lessons/lesson.h"

#include <inttypes.h>

EMBED_WORKLOAD(conflicts);

// A row is as long as a whole number of ways, so rows without padding start in the same set.
static void add_series(struct lesson_plan *plan, const char *name, uint64_t padding) {
    uint64_t lines = plan->sets * plan->ways, way = plan->sets * plan->line;
    uint64_t width = (4096 + way - 1) / way * plan->sets;
    const uint64_t counts[] = {plan->ways / 2, plan->ways, plan->ways + 1,
                               lines / 8,      lines / 2,  lines * 2};
    uint64_t rows = 0;
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        if (counts[i] <= rows)
            continue;
        rows = counts[i];
        uint64_t misses = column_walk_misses(plan, rows, width, width + padding);
        lesson_add(plan,
                   (struct lesson_case){name, (double)rows, .kernel = "sum_columns",
                                        .steps = rows * width * plan->line / 8,
                                        .predicted = (double)misses},
                   "%" PRIu64 " %" PRIu64 " %" PRIu64, rows, width * plan->line,
                   padding * plan->line);
    }
}

static void plan(struct lesson_plan *plan) {
    add_series(plan, "no padding", 0);
    add_series(plan, "padded by a line", 1);
    vector_push(&plan->marks, (struct chart_mark){(double)plan->ways, "ways in a set"});
    vector_push(&plan->marks,
                (struct chart_mark){(double)(plan->sets * plan->ways), "lines in L1"});
}

const struct lesson lesson_conflicts = {
    .name = "conflicts",
    .summary = "Misses in a nearly empty cache, and padding as the cure",
    .workload = WORKLOAD(conflicts),
    .series_title = "layout",
    .x_title = "rows",
    .axis_title = "Rows in the matrix",
    .axis = AXIS_COUNTS,
    .counted = "L1 misses",
    .step = "read",
    .formula = "A sum by columns misses once in E reads, with E elements to a line, while a column "
               "stays in L1, and otherwise on every read. Without padding a column lies in one "
               "set, and stays if rows <= ways. With it, a column stays if rows <= sets x ways.",
    .explanation = "The rows here are a multiple of sets x line bytes long, as rows of 512 or 1024 "
                   "elements often are. All of a column then competes for one set while the others "
                   "stand idle. One unused line after each row moves the next row to the next set.",
    .on_hardware =
        "Timed misses are often fewer than the model's, since a real prefetcher can follow a "
        "column, and a cache that only approximates LRU keeps some lines of an overfull set. They "
        "can be more where a set is exactly full, and any other line evicts one that is needed.",
    .plan = plan,
};
