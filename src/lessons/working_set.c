#include "lessons/lesson.h"

#include <inttypes.h>

EMBED_WORKLOAD(working_set);

enum {
    LARGEST = 64 << 20,
    LARGEST_TOY = 64 << 10,
};

static void add_size(struct lesson_plan *plan, const char *name, enum cache_level level,
                     uint64_t lines) {
    const struct machine_cache *cache = &plan->machine.caches[level];
    uint64_t sets = machine_cache_sets(cache), ways = machine_cache_ways(cache);
    uint64_t bytes = lines * plan->line, lost = lines_that_thrash(sets, ways, 1, lines);
    lesson_add(plan,
               (struct lesson_case){name, (double)bytes, .kernel = "visit_lines",
                                    .metric = METRIC_CACHE(level, CACHE_MISSES), .steps = lines,
                                    .rounds = lesson_rounds(plan), .first = (double)lines,
                                    .later = (double)lost},
               "%" PRIu64 " %" PRIu64, bytes, plan->line);
    if (!plan->working && lost)
        lesson_work_out(plan,
                        lesson_text(plan,
                                    "%s / %s = %s lines miss in the first round. L1 holds %s, "
                                    "and %s lie in overfull sets, and miss in each later one.",
                                    FIGURE(bytes), FIGURE(plan->line), FIGURE(lines),
                                    FIGURE(plan->lines), FIGURE(lost)));
}

// No size equals a cache's own, where the program's stack and code would tip the balance. `next`
// is the lines of the level below L1.
static void add_series(struct lesson_plan *plan, const char *name, enum cache_level level,
                       uint64_t next) {
    uint64_t l1 = plan->lines, last = 0;
    const uint64_t counts[] = {l1 / 2,
                               l1 * 3 / 4,
                               l1 * 3 / 2,
                               next / 4,
                               next * 3 / 4,
                               next * 3 / 2,
                               next * (plan->toy ? 2 : 8)};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        if (counts[i] > last)
            add_size(plan, name, level, last = counts[i]);
    vector_push(&plan->marks, (struct chart_mark){(double)plan->machine.caches[level].size, name});
}

static void plan(struct lesson_plan *plan) {
    const struct machine_cache *l2 = &plan->machine.caches[LEVEL_L2];
    uint64_t least = 4 * plan->size, most = plan->toy ? LARGEST_TOY : LARGEST / 8;
    bool two = l2->line == plan->line && l2->size >= least && l2->size <= most;
    uint64_t next = two ? l2->size / plan->line : 8 * plan->lines;
    add_series(plan, "L1", LEVEL_L1D, next);
    if (two)
        add_series(plan, "L2", LEVEL_L2, next);
    else
        plan->lacking = lesson_text(
            plan,
            "To see a second level too, give the machine an l2 of %s to %s with l1d's line, as in "
            "--set l2.size=%s,l2.ways=4,l2.line=%" PRIu64,
            number_format_size(least).text, number_format_size(most).text,
            number_format_size(2 * least).text, plan->line);
}

const struct lesson lesson_working_set = {
    .name = "working-set",
    .summary = "Speed falls in steps as the data outgrows each cache",
    .workload = WORKLOAD(working_set),
    .series_title = "level",
    .x_title = "array",
    .axis_title = "Array size (bytes)",
    .axis = AXIS_SIZES,
    .counted = "Misses",
    .step = "read",
    .steps = "reads",
    .formula =
        "Each line is read once a round, and the first round's misses are compulsory. An array "
        "that fits in a level has no others there. If it does not fit, each line of a set "
        "with more lines than ways misses every time.",
    .explanation = "A loop has temporal locality only while its working set fits. LRU evicts the "
                   "line that has waited longest, and in a loop that is the very line to be needed "
                   "next, so the miss rate jumps instead of rising slowly. Each read waits for the "
                   "one before it, and so the time shows each level's latency. Work on pieces that "
                   "fit.",
    .on_hardware = "The order is scattered so that prefetchers cannot follow it, and timed misses "
                   "should be near the model's. They lack the compulsory misses. Near a cache's "
                   "size the step is softer, since real caches only approximate LRU, L2 picks its "
                   "sets by physical address, and other work takes some of the room.",
    .plan = plan,
};
