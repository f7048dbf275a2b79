#include "lessons/lesson.h"

#include <inttypes.h>

EMBED_WORKLOAD(split_loads);

enum {
    LINES = 32, // as in the workload
    ROUNDS = 1000,
};

static void plan(struct lesson_plan *plan) {
    uint64_t line = plan->line;
    const uint64_t offsets[] = {0, 1, line / 2 - 4, line - 8, line - 7, line - 4, line - 1};
    for (size_t i = 0; i < COUNT_OF(offsets); i++)
        lesson_add(plan,
                   (struct lesson_case){"", (double)offsets[i], .kernel = "load_at_offset",
                                        .metric = METRIC_SPLITS, .steps = LINES, .rounds = ROUNDS,
                                        .predicted = offsets[i] + 8 > line ? LINES * ROUNDS : 0},
                   "%" PRIu64 " %" PRIu64, line, offsets[i]);
}

const struct lesson lesson_split_loads = {
    .name = "split-loads",
    .summary = "A load across two lines costs two lookups",
    .workload = WORKLOAD(split_loads),
    .x_title = "offset",
    .axis_title = "Offset in the line (bytes)",
    .axis = AXIS_NAMES,
    .counted = "Splits",
    .step = "load",
    .formula = "An 8-byte load is split when its offset in the line plus 8 is more than the line.",
    .explanation = "Every load here hits in L1. On most processors a misaligned load costs nothing "
                   "extra while it stays inside a line, but one that crosses into the next line "
                   "has to read both and join them. Packed structs and byte buffers are where such "
                   "loads come from.",
    .untimed = "Loads are not timed for misses here, since a split is not a miss.",
    .plan = plan,
};
