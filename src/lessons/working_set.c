#include "lessons/lesson.h"

#include <inttypes.h>

EMBED_WORKLOAD(working_set);

enum {
    ROUNDS = 20,
    LARGEST = 64 << 20,
};

static void add_size(struct lesson_plan *plan, const char *name, enum cache_level level,
                     uint64_t bytes) {
    const struct machine_cache *cache = &plan->machine.caches[level];
    uint64_t lines = bytes / plan->line;
    uint64_t lost =
        lines_that_thrash(machine_cache_sets(cache), machine_cache_ways(cache), 1, lines);
    lesson_add(plan,
               (struct lesson_case){name, (double)bytes, .kernel = "visit_lines",
                                    .metric = METRIC_CACHE(level, CACHE_MISSES), .steps = lines,
                                    .rounds = ROUNDS,
                                    .predicted = (double)(lines + (ROUNDS - 1) * lost)},
               "%" PRIu64 " %" PRIu64, bytes, plan->line);
}

// No size equals a cache's own, where the program's stack and code would tip the balance.
static void plan(struct lesson_plan *plan) {
    const struct machine_cache *l2 = &plan->machine.caches[LEVEL_L2];
    uint64_t l1 = plan->size;
    bool two = l2->line == plan->line && l2->size >= 8 * l1 && l2->size <= LARGEST / 8;
    uint64_t next = two ? l2->size : 8 * l1;
    const uint64_t sizes[] = {l1 / 2,       l1 * 3 / 4,   l1 * 3 / 2, next / 4,
                              next * 3 / 4, next * 3 / 2, next * 8};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        add_size(plan, "L1", LEVEL_L1D, sizes[i]);
    vector_push(&plan->marks, (struct chart_mark){(double)l1, "L1"});
    if (!two)
        return;
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        add_size(plan, "L2", LEVEL_L2, sizes[i]);
    vector_push(&plan->marks, (struct chart_mark){(double)next, "L2"});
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
    .formula =
        "Each line is read once a round, for 20 rounds. An array that fits in a level misses "
        "there only in the first round: 1/20. One that does not fit misses every time.",
    .explanation = "LRU evicts the line that has waited longest, and in a loop that is the very "
                   "line to be needed next, so the miss rate jumps instead of rising slowly. Each "
                   "read waits for the one before it, and so the time shows each level's latency. "
                   "Work on pieces that fit.",
    .on_hardware = "The order is scattered so that prefetchers cannot follow it, and timed misses "
                   "should be near the model's. They lack its cold first round. Near a cache's "
                   "size the step is softer, since real caches only approximate LRU, L2 picks its "
                   "sets by physical address, and other work takes some of the room.",
    .plan = plan,
};
