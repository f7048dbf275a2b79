#include "lessons/lesson.h"

#include <inttypes.h>
#include <math.h>

EMBED_WORKLOAD(rows_columns);

// Rows of an odd number of whole lines spread each column over all sets, so that no miss here is a
// conflict.
static void add_size(struct lesson_plan *plan, uint64_t about, bool by_rows) {
    uint64_t elements = plan->line / 8, width = about / elements | 1, n = width * elements;
    uint64_t rounds = 1 + (1 << 20) / (n * n);
    uint64_t misses = by_rows ? n * width : column_walk_misses(plan, n, width, width);
    if (8 * n * n <= plan->size) // filling the matrix has left all of it in the cache
        misses = 0;
    lesson_add(plan,
               (struct lesson_case){by_rows ? "rows" : "columns", (double)n,
                                    .kernel = by_rows ? "sum_rows" : "sum_columns", .steps = n * n,
                                    .rounds = rounds, .predicted = (double)(misses * rounds)},
               "%s %" PRIu64, by_rows ? "rows" : "columns", n);
}

static void plan(struct lesson_plan *plan) {
    uint64_t lines = plan->sets * plan->ways;
    double side = sqrt((double)plan->size / 8);
    const uint64_t sizes[] = {(uint64_t)side / 2, (uint64_t)side * 2, lines / 2,
                              lines * 3 / 4,      lines * 3 / 2,      lines * 3};
    for (int by_rows = 1; by_rows >= 0; by_rows--)
        for (size_t i = 0; i < COUNT_OF(sizes); i++)
            if (i < 2 || sizes[i] > sizes[1] + plan->line / 4)
                add_size(plan, sizes[i] < 4096 ? sizes[i] : 4096, by_rows);
    vector_push(&plan->marks, (struct chart_mark){side, "matrix fills L1"});
    vector_push(&plan->marks, (struct chart_mark){(double)lines, "a column fills L1"});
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
    .formula = "With E doubles to a line, a sum by rows misses once in E reads. So does a sum by "
               "columns, while the N lines of a column fit in L1. After that, every read misses. "
               "A matrix that fits in L1 never misses.",
    .explanation = "Both loops add up the same N x N doubles with the same instructions. A row "
                   "uses all of each line that it fetches. A column uses 8 bytes of it, and by the "
                   "time that the next column wants the rest, the line is gone. Put the last index "
                   "in the innermost loop.",
    .on_hardware = "Timed misses are usually fewer than the model's, which has no prefetcher. A "
                   "real processor sees a row being read in order and fetches its lines early. It "
                   "follows a column less well, the further apart its elements lie. A column that "
                   "nearly fills L1 can miss more than the model says, since other work on the "
                   "core takes some of the room.",
    .plan = plan,
};
