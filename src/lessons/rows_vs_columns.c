#include "lessons/lesson.h"

#include <inttypes.h>
#include <math.h>

EMBED_WORKLOAD(rows_columns);

// Rows of an odd number of whole lines spread each column over all sets.
static uint64_t side_near(const struct lesson_plan *plan, uint64_t about) {
    return ((about < 4096 ? about : 4096) / plan->elements | 1) * plan->elements;
}

static void add_size(struct lesson_plan *plan, uint64_t n, bool by_rows) {
    uint64_t width = n / plan->elements;
    uint64_t misses = by_rows ? n * width : column_walk_misses(plan, n, width, width);
    lesson_add(plan,
               (struct lesson_case){by_rows ? "rows" : "columns", (double)n,
                                    .kernel = by_rows ? "sum_rows" : "sum_columns", .steps = n * n,
                                    .rounds = n < 256 ? lesson_rounds(plan) : 1,
                                    .first = (double)misses,
                                    .later = 8 * n * n <= plan->size ? 0 : (double)misses},
               "%s %" PRIu64, by_rows ? "rows" : "columns", n);
    if (by_rows && !plan->working && 8 * n * n > plan->size)
        lesson_work_out(plan,
                        lesson_text(plan,
                                    "The matrix takes %s x %s / %s = %s lines, and each misses "
                                    "once a round, since L1 holds only %s.",
                                    FIGURE(n), FIGURE(n), FIGURE(plan->elements), FIGURE(misses),
                                    FIGURE(plan->lines)));
}

// A matrix that only just overflows the cache is left out: part of it would stay.
static void add_series(struct lesson_plan *plan, uint64_t side, bool by_rows) {
    uint64_t lines = plan->lines, last = 0;
    const uint64_t sizes[] = {side / 2,      side * 2,      lines / 2,
                              lines * 3 / 4, lines * 3 / 2, lines * 3};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        uint64_t n = side_near(plan, sizes[i]), bytes = 8 * n * n;
        if (n > last && (bytes <= plan->size || bytes >= 2 * plan->size))
            add_size(plan, last = n, by_rows);
    }
}

static void plan(struct lesson_plan *plan) {
    double side = sqrt((double)plan->size / 8);
    add_series(plan, (uint64_t)side, true);
    add_series(plan, (uint64_t)side, false);
    plan->givens = lesson_text(plan, "Here E = %s.", FIGURE(plan->elements));
    vector_push(&plan->marks, (struct chart_mark){side, "matrix fills L1"});
    vector_push(&plan->marks, (struct chart_mark){(double)plan->lines, "a column fills L1"});
}

const struct lesson lesson_rows_vs_columns = {
    .name = "rows-vs-columns",
    .summary = "The same sum, in two orders",
    .workload = WORKLOAD(rows_columns),
    .series_title = "order",
    .x_title = "N",
    .axis_title = "N (the matrix is N x N doubles)",
    .axis = AXIS_COUNTS,
    .counted = "L1 misses",
    .step = "read",
    .steps = "reads",
    .formula =
        "With E doubles to a line (a block), a sum by rows misses once in E reads. So does a "
        "sum by columns, while the N lines of a column fit in L1. After that, every read "
        "misses. A matrix that fits in L1 has only the compulsory misses of its first round.",
    .explanation = "Both loops add up the same N x N doubles with the same instructions. A row has "
                   "spatial locality: it uses all of each line that it fetches. A column uses 8 "
                   "bytes of it, and by the time that the next column wants the rest, the line is "
                   "gone. Put the last index in the innermost loop.",
    .on_hardware = "Timed misses are usually fewer than the model's, which has no prefetcher. A "
                   "real processor sees a row being read in order and fetches its lines early. It "
                   "follows a column less well, the further apart its elements lie. A column that "
                   "nearly fills L1 can miss more than the model says, since other work on the "
                   "core takes some of the room.",
    .plan = plan,
};
