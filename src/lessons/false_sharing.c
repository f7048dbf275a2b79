#include "lessons/lesson.h"

#include <inttypes.h>

EMBED_WORKLOAD(false_sharing);

enum {
    ROUNDS = 1 << 17,
    THREADS = 2,
};

static void plan(struct lesson_plan *plan) {
    const uint64_t distances[] = {8, plan->line / 2, plan->line, 2 * plan->line, 4 * plan->line};
    for (size_t i = 0; i < COUNT_OF(distances); i++) {
        if (i && distances[i] == distances[i - 1])
            continue;
        lesson_add(plan,
                   (struct lesson_case){
                       "", (double)distances[i], .kernel = "count_up", .steps = THREADS,
                       .rounds = plan->toy ? lesson_rounds(plan) : ROUNDS, .first = THREADS,
                       .later = distances[i] < plan->line ? THREADS : 0, .in_lockstep = true},
                   "%" PRIu64, distances[i]);
        if (!plan->working)
            lesson_work_out(plan, lesson_text(plan,
                                              "8 < %s, so the counters share a line, and both adds "
                                              "of every round miss.",
                                              FIGURE(plan->line)));
    }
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
    .steps = "adds",
    .formula =
        "This lesson simulates the worst case, in which two threads add in strict turns, once "
        "each in a round. Each has a compulsory miss. With both counters in one line, every "
        "later add is a coherence miss, because the other thread's store has invalidated "
        "the line. In two lines, there are no more misses.",
    .explanation =
        "Each thread adds to its own counter, but a core must own a whole line to write any of it. "
        "A real line changes hands less often, since a core gets several adds done while it has "
        "it, and only while the threads run at once on different cores; two virtual CPUs may be "
        "one core. Give each thread's data a line of its own.",
    .untimed = "Loads are not timed for misses here, since timing one holds its thread up, and so "
               "changes how often the line changes hands.",
    .plan = plan,
};
