#include "lessons/lesson.h"

#include <inttypes.h>

EMBED_WORKLOAD(miss_cost);

static void plan(struct lesson_plan *plan) {
    static const char *const loops[][2] = {
        {"chained", "read_chained"}, {"independent", "read_freely"}, {"ordered", "read_freely"}};
    uint64_t line = plan->line, bytes = plan->toy ? 32 * line : 64 << 20, lines = bytes / line;
    for (size_t i = 0; i < COUNT_OF(loops); i++)
        lesson_add(plan,
                   (struct lesson_case){"", .x_name = loops[i][0], .kernel = loops[i][1],
                                        .steps = lines, .first = (double)lines},
                   "%s %" PRIu64 " %" PRIu64, loops[i][0], bytes, line);
    lesson_work_out(plan, lesson_text(plan, "%s / %s = %s lines, each read once: %s misses.",
                                      FIGURE(bytes), FIGURE(line), FIGURE(lines), FIGURE(lines)));
    plan->givens = lesson_text(plan, "The array has %s bytes.", FIGURE(bytes));
}

const struct lesson lesson_miss_cost = {
    .name = "miss-cost",
    .summary = "The same misses can take ten times as long",
    .workload = WORKLOAD(miss_cost),
    .x_title = "loop",
    .axis_title = "Loop",
    .axis = AXIS_NAMES,
    .counted = "L1 misses",
    .step = "read",
    .steps = "reads",
    .formula = "Each loop reads every line of an array once, so each has size / line compulsory "
               "misses, whatever the order. 'chained' and 'independent' take the same scattered "
               "order, but in 'chained' each address needs the byte that was read before it. "
               "'ordered' goes from the first line to the last.",
    .explanation =
        "A count of misses does not say how long they take. In a chain, as in a linked list, no "
        "read can start before the last has ended, so each costs the whole latency of memory. "
        "Independent reads overlap, ten or more at a time (memory-level parallelism), and share "
        "that latency. In order, a prefetcher fetches the lines early, a page needs only one "
        "translation, and the limit is memory's bandwidth. Before removing misses, ask what they "
        "cost: 'cachecheck sim --time' estimates it.",
    .untimed = "No loads are timed, since a load that is timed cannot overlap with the others.",
    .estimates_time = true,
    .plan = plan,
};
