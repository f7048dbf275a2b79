#include "lessons/lesson.h"

#include <inttypes.h>

EMBED_WORKLOAD(matrix_multiply);

enum {
    TILE = 16,  // as in the workload
    SHORT = 32, // the two outer loops
};

// The innermost loop is longer than L1, as the textbook analysis assumes, and the outer loops are
// short so that the lesson is. Its length is an odd number of tiles, which spreads a tile's rows
// over the sets.
static void add_series(struct lesson_plan *plan, const char *series, uint64_t line,
                       const char *changes) {
    uint64_t n = (plan->size / 8 * 5 / 4 / TILE | 1) * TILE, steps = n * SHORT * SHORT;
    double row = 8.0 / (double)line;
    const struct {
        const char *order, *kernel;
        uint64_t i, j, k;
        double misses;
    } orders[] = {
        {"ijk", "multiply_ijk", SHORT, SHORT, n, row + 1},
        {"kij", "multiply_kij", SHORT, n, SHORT, 2 * row},
        {"jki", "multiply_jki", n, SHORT, SHORT, 2},
        {"tiled", "multiply_tiled", SHORT, SHORT, n, 2 * row / TILE},
    };
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        lesson_add(plan,
                   (struct lesson_case){series, (double)i, orders[i].order, orders[i].kernel,
                                        .steps = steps, .changes = changes,
                                        .predicted = orders[i].misses * (double)steps},
                   "%s %" PRIu64 "x%" PRIu64 "x%" PRIu64, orders[i].order, orders[i].i, orders[i].j,
                   orders[i].k);
}

static void plan(struct lesson_plan *plan) {
    if (plan->line != 32)
        add_series(plan, plan->line == 64 ? "64-byte lines" : "as given", plan->line, NULL);
    add_series(plan, "32-byte lines", 32, plan->line == 32 ? NULL : "l1d.line=32");
}

const struct lesson lesson_matrix_multiply = {
    .name = "matrix-multiply",
    .summary = "Loop orders and tiling",
    .workload = WORKLOAD(matrix_multiply),
    .series_title = "L1",
    .x_title = "order",
    .axis_title = "Loop order",
    .axis = AXIS_NAMES,
    .counted = "L1 misses",
    .step = "multiply",
    .formula = "With E doubles to a line and an innermost loop too long for L1, a walk along a row "
               "misses 1/E a step and a walk down a column 1. So ijk has 1/E + 1, kij 2/E and jki "
               "2. Tiles of 16 x 16 use each line 16 times more: 2/(16 E).",
    .explanation = "Every order does the same multiplications; only the innermost loop's direction "
                   "differs. With 32-byte lines these are the textbook's 1.25, 0.5 and 2. To keep "
                   "the runs short, each order gets matrices that make its innermost loop long and "
                   "its other two 32 steps.",
    .on_hardware = "Timed misses are usually fewer than the model's, which has no prefetcher. A "
                   "real processor fetches a row's lines early, and a column's too while its "
                   "stride is short, as it is here.",
    .plan = plan,
};
