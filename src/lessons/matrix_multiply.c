#include "lessons/lesson.h"

#include <inttypes.h>

EMBED_WORKLOAD(matrix_multiply);

enum {
    TILE = 16, // as in the workload, unless it is told otherwise
};

static const char *const colliding_rows =
    "In a direct-mapped cache, two matrices' lines evict each other whenever they meet in a set. "
    "The formula leaves those conflict misses out.";
static const char *const colliding_tiles =
    "The formula takes a tile to stay in L1 while it is in use. Where the tiles overfill a set, "
    "there are further misses.";

struct loop_lengths {
    uint64_t elements, tile;
    uint64_t outer, inner; // the lengths of the loops
};

// The innermost loop overfills every set, as the textbook analysis assumes, and the outer loops are
// short so that the lesson is. Its length is an odd number of tiles, which spreads a tile's rows
// over the sets. A tile is whole lines wide, and if that allows, four tiles fit in the cache.
static struct loop_lengths lengths_for(const struct lesson_plan *plan, uint64_t line) {
    uint64_t elements = line / 8, tile = elements > TILE ? elements : TILE;
    while (tile > elements && 4 * 8 * tile * tile > plan->size)
        tile /= 2;
    uint64_t least = (plan->size + plan->size / plan->ways) / 8;
    return (struct loop_lengths){elements, tile, 2 * tile, ((least + tile - 1) / tile | 1) * tile};
}

static void work_out(struct lesson_plan *plan, struct loop_lengths lengths, uint64_t misses) {
    lesson_work_out(
        plan, lesson_text(plan,
                          "Each run of the innermost loop misses %s / %s times in A, %s times in B "
                          "and once in C. %s x %s x (%s + %s + 1) = %s.",
                          FIGURE(lengths.inner), FIGURE(lengths.elements), FIGURE(lengths.inner),
                          FIGURE(lengths.outer), FIGURE(lengths.outer),
                          FIGURE(lengths.inner / lengths.elements), FIGURE(lengths.inner),
                          FIGURE(misses)));
    plan->givens =
        lesson_text(plan,
                    "Here n = %s, T = %s, and E = %s with %s-byte lines. The outer loops "
                    "have %s steps each.",
                    FIGURE(lengths.inner), FIGURE(lengths.tile), FIGURE(lengths.elements),
                    FIGURE(plan->line), FIGURE(lengths.outer));
}

static void add_series(struct lesson_plan *plan, const char *series, struct loop_lengths lengths,
                       const char *changes) {
    uint64_t n = lengths.inner, s = lengths.outer, e = lengths.elements, t = lengths.tile;
    const char *inexact = plan->ways == 1 ? colliding_rows : NULL;
    const struct {
        const char *order, *kernel;
        uint64_t i, j, k, misses;
        const char *inexact;
    } orders[] = {
        {"ijk", "multiply_ijk", s, s, n, s * s * (n / e + n + 1), inexact},
        {"kij", "multiply_kij", s, n, s, s * s * (2 * n / e + 1), inexact},
        {"jki", "multiply_jki", n, s, s, s * s * (2 * n + 1), NULL},
        {"tiled", "multiply_tiled", s, s, n, s * s * (2 * n + t) / (t * e), colliding_tiles},
    };
    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        lesson_add(plan,
                   (struct lesson_case){series, (double)i, orders[i].order, orders[i].kernel,
                                        .steps = n * s * s, .first = (double)orders[i].misses,
                                        .inexact = orders[i].inexact, .changes = changes},
                   "%s %" PRIu64 "x%" PRIu64 "x%" PRIu64 "/%" PRIu64, orders[i].order, orders[i].i,
                   orders[i].j, orders[i].k, t);
        if (!plan->working)
            work_out(plan, lengths, orders[i].misses);
    }
}

// A real machine's lines are set beside the textbook's, on the same matrices.
static void plan(struct lesson_plan *plan) {
    uint64_t line = plan->line;
    struct loop_lengths lengths = lengths_for(plan, line);
    add_series(plan,
               line == 64   ? "64-byte lines"
               : line == 32 ? "32-byte lines"
                            : "as given",
               lengths, NULL);
    lengths.elements = 32 / 8;
    if (line != 32 && !plan->toy)
        add_series(plan, "32-byte lines", lengths,
                   lesson_text(plan, "l1d.size=%" PRIu64 ",l1d.line=32", plan->size));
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
    .steps = "multiplies",
    .formula = "A line holds E doubles, and the innermost loop's n steps are too many for L1. In "
               "each run of it, a walk along a row misses n/E times, a walk down a column n times, "
               "and the element that stays put once. So ijk has n/E + n + 1, kij 2n/E + 1 and jki "
               "2n + 1. Tiles (blocks) of T x T use each line T times: (2n/T + 1)/E for the same "
               "n multiplies.",
    .explanation = "Every order does the same multiplications. The innermost loop's direction "
                   "decides the spatial locality, and tiling, or blocking, adds temporal locality. "
                   "With 32-byte lines, the misses for a multiply are the textbook's 1.25, 0.5 and "
                   "2. To keep the runs short, each order gets matrices that make its innermost "
                   "loop long and its other two short.",
    .on_hardware = "Timed misses are usually fewer than the model's, which has no prefetcher. A "
                   "real processor fetches a row's lines early, and a column's too while its "
                   "stride is short, as it is here.",
    .plan = plan,
};
