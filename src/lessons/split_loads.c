#include "lessons/lesson.h"

#include <inttypes.h>

EMBED_WORKLOAD(split_loads);

enum {
    LINES = 32, // as in the workload
    ROUNDS = 1000,
};

static void plan(struct lesson_plan *plan) {
    uint64_t line = plan->line, rounds = plan->toy ? 1 : ROUNDS;
    const uint64_t offsets[] = {0, 1, line / 2 - 4, line - 8, line - 7, line - 4, line - 1};
    for (size_t i = 0; i < COUNT_OF(offsets); i++) {
        double splits = offsets[i] + 8 > line ? LINES : 0;
        lesson_add(plan,
                   (struct lesson_case){"", (double)offsets[i], .kernel = "load_at_offset",
                                        .metric = METRIC_SPLITS, .steps = LINES, .rounds = rounds,
                                        .first = splits, .later = splits},
                   "%" PRIu64 " %" PRIu64, line, offsets[i]);
    }
    lesson_work_out(plan, lesson_text(plan, "%s + 8 > %s, so all %d loads of a round are split.",
                                      FIGURE(line - 1), FIGURE(line), LINES));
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
    .steps = "loads",
    .formula = "An 8-byte load is split when its offset in the line plus 8 is more than the line.",
    .explanation = "A split is not a miss: in a real L1, these few lines hit after their "
                   "compulsory misses. On most processors a misaligned load costs nothing "
                   "extra while it stays inside a line, but one that crosses into the next line "
                   "has to read both and join them. Packed structs and byte buffers are where such "
                   "loads come from.",
    .untimed = "Loads are not timed for misses here, since a split is not a miss.",
    .plan = plan,
};
