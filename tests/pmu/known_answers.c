#include "pmu/check.h"

#include <inttypes.h>

enum {
    ROUNDS = 100000, // of one load each
};

static void add(struct lesson_plan *plan, const char *mode, const char *kernel, uint64_t amount,
                enum metric metric, double share) {
    lesson_add(plan,
               (struct lesson_case){mode, (double)amount, .kernel = kernel, .metric = metric,
                                    .steps = 1, .rounds = ROUNDS, .first = share, .later = share},
               "%s %" PRIu64, mode, amount);
}

// Whatever its policy, a cache holds a quarter of a buffer of four times its size.
static void plan(struct lesson_plan *plan) {
    const enum metric l1d = METRIC_CACHE(LEVEL_L1D, CACHE_MISSES);
    add(plan, "random", "random_loads", plan->size / 4 >> 10, l1d, 0);
    add(plan, "random", "random_loads", plan->size * 4 >> 10, l1d, 0.75);
    const uint64_t percents[] = {0, 30, 100};
    for (size_t i = 0; i < COUNT_OF(percents); i++)
        for (enum cache_level level = LEVEL_L1D; level < CACHE_LEVELS; level++)
            add(plan, "mixed", "mixed_loads", percents[i], METRIC_CACHE(level, CACHE_MISSES),
                (double)percents[i] / 100);
    add(plan, "pages", "page_loads", 4 * (uint64_t)plan->machine.tlbs[LEVEL_DTLB].entries,
        METRIC_TLB(LEVEL_DTLB, TLB_MISSES), 0.75);
}

const struct lesson known_answers = {.name = "known-answers", .plan = plan};
