#include "lessons/lesson.h"

#include <inttypes.h>

EMBED_WORKLOAD(conflicts);

static void work_out(struct lesson_plan *plan, uint64_t rows, uint64_t width) {
    uint64_t columns = width * plan->elements;
    lesson_work_out(plan,
                    lesson_text(plan,
                                "A column's %s lines share a set that holds %s, so each is "
                                "evicted before the next column needs it: %s rows x %s "
                                "columns = %s misses. Only %s / %s = %s are compulsory.",
                                FIGURE(rows), FIGURE(plan->ways), FIGURE(rows), FIGURE(columns),
                                FIGURE(rows * columns), FIGURE(rows * columns),
                                FIGURE(plan->elements), FIGURE(rows * width)));
}

// `width` and `padding` are in lines.
static void add_series(struct lesson_plan *plan, const char *name, uint64_t width,
                       uint64_t padding) {
    const uint64_t counts[] = {plan->ways / 2,  plan->ways,      plan->ways + 1,
                               plan->lines / 8, plan->lines / 2, plan->lines * 2};
    uint64_t rows = 0;
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        if (counts[i] <= rows)
            continue;
        rows = counts[i];
        uint64_t misses = column_walk_misses(plan, rows, width, width + padding);
        lesson_add(
            plan,
            (struct lesson_case){name, (double)rows, .kernel = "sum_columns",
                                 .steps = rows * width * plan->elements, .first = (double)misses},
            "%" PRIu64 " %" PRIu64 " %" PRIu64, rows, width * plan->line, padding * plan->line);
        if (!padding && rows == plan->ways + 1)
            work_out(plan, rows, width);
    }
}

// A row is as long as a whole number of ways, so rows without padding start in the same set.
static void plan(struct lesson_plan *plan) {
    uint64_t way = plan->sets * plan->line;
    uint64_t width = plan->sets * (plan->toy ? 1 : (4096 + way - 1) / way);
    add_series(plan, "no padding", width, 0);
    add_series(plan, "padded by a line", width, 1);
    plan->givens = lesson_text(plan, "Here E = %s, and a row has %s elements of 8 bytes.",
                               FIGURE(plan->elements), FIGURE(width * plan->elements));
    if (plan->sets == 1)
        plan->lacking = "A fully associative cache has no conflict misses. To see some, give it "
                        "more sets, as in --set l1d.ways=2";
    vector_push(&plan->marks, (struct chart_mark){(double)plan->ways, "ways in a set"});
    vector_push(&plan->marks, (struct chart_mark){(double)plan->lines, "lines in L1"});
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
    .steps = "reads",
    .formula =
        "With E elements to a line, a sum by columns has one compulsory miss in E reads, and "
        "no others while a column stays in L1. Otherwise every read misses. Without padding "
        "a column lies in one set, and stays if rows <= ways, the associativity. With it, a "
        "column stays if rows <= sets x ways.",
    .explanation = "The rows here are a multiple of sets x line bytes long, as rows of 512 or 1024 "
                   "elements often are on a real machine. All of a column then competes for one "
                   "set while the others stand idle. Where a fully associative LRU cache of the "
                   "same size would have kept the line, that is a conflict miss. One unused line "
                   "after each row moves the next row to the next set. A column longer than the "
                   "whole cache has capacity misses, which no padding cures.",
    .on_hardware =
        "Timed misses are often fewer than the model's, since a real prefetcher can follow a "
        "column, and a cache that only approximates LRU keeps some lines of an overfull set. They "
        "can be more where a set is exactly full, and any other line evicts one that is needed.",
    .plan = plan,
};
