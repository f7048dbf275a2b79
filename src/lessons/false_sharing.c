#include "lessons/lesson.h"

#include <inttypes.h>

EMBED_WORKLOAD(false_sharing);

enum {
    ROUNDS = 1 << 20,
    THREADS = 2,
};

static void plan(struct lesson_plan *plan) {
    const uint64_t distances[] = {8, plan->line / 2, plan->line, 2 * plan->line, 4 * plan->line};
    for (size_t i = 0; i < COUNT_OF(distances); i++)
        lesson_add(plan,
                   (struct lesson_case){"", (double)distances[i], .kernel = "count_up",
                                        .steps = THREADS, .rounds = ROUNDS,
                                        .predicted =
                                            distances[i] < plan->line ? THREADS * ROUNDS : THREADS},
                   "%" PRIu64, distances[i]);
    vector_push(&plan->marks, (struct chart_mark){(double)plan->line, "one line"});
}

const struct lesson lesson_false_sharing = {
    .name = "false-sharing",
    .summary = "Two threads that share a line, but no data",
    .workload = WORKLOAD(false_sharing),
    .x_title = "distance",
    .axis_title = "Distance between the counters (bytes)",
    .axis = AXIS_SIZES,
    .counted = "L1 misses",
    .step = "add",
    .formula = "In one line, each thread's turn starts with a miss, because the other's store has "
               "invalidated its copy. In two lines, each thread misses once.",
    .explanation = "Each thread adds to its own counter, but a core must own a whole line to write "
                   "any of it. How often a real line changes hands depends on timing, so the "
                   "model's count shows the cause and the time shows the cost; that takes two free "
                   "cores. Give each thread's data a line of its own.",
    .plan = plan,
};
