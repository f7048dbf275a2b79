#include "lessons/lesson.h"

#include <inttypes.h>

EMBED_WORKLOAD(replacement);

enum {
    STEPS = 1 << 21,
    // The hot pattern's array is so many times the cache. Even random replacement keeps only one
    // line in e to this power until it comes round again.
    CACHES = 16,
};

static const struct {
    const char *name, *changes;
} policies[] = {
    [POLICY_LRU] = {"lru", "l1d.policy=lru"},
    [POLICY_FIFO] = {"fifo", "l1d.policy=fifo"},
    [POLICY_RANDOM] = {"random", "l1d.policy=random"},
};

static void add_case(struct lesson_plan *plan, enum policy policy, bool looping) {
    double ways = (double)plan->ways, rate;
    if (looping)
        rate = policy == POLICY_RANDOM ? 2 / (ways + 1) : 1;
    else
        rate = policy == POLICY_LRU && ways > 1 ? 0.5 : (1 + 1 / ways) / 2;
    uint64_t count = looping ? plan->ways + 1 : CACHES * plan->ways;
    uint64_t steps = count * plan->sets * (looping ? 1 : 2), rounds = STEPS / steps;
    bool own = policy == plan->machine.caches[LEVEL_L1D].policy;
    const char *pattern = looping ? "loop" : "hot";
    lesson_add(
        plan,
        (struct lesson_case){policies[policy].name, !looping, pattern, pattern, .steps = steps,
                             .rounds = rounds, .predicted = rate * (double)(steps * rounds),
                             .changes = own ? NULL : policies[policy].changes},
        "%s %" PRIu64 " %" PRIu64 " %" PRIu64, pattern, count, plan->sets * plan->line, plan->line);
}

static void plan(struct lesson_plan *plan) {
    for (enum policy policy = 0; policy < COUNT_OF(policies); policy++) {
        if (!policies[policy].name)
            continue;
        add_case(plan, policy, true);
        add_case(plan, policy, false);
    }
}

const struct lesson lesson_replacement = {
    .name = "replacement",
    .summary = "No replacement policy wins on every pattern",
    .workload = WORKLOAD(replacement),
    .series_title = "policy",
    .x_title = "pattern",
    .axis_title = "Access pattern",
    .axis = AXIS_NAMES,
    .counted = "L1 misses",
    .step = "read",
    .formula =
        "\"loop\" goes round W + 1 lines in each set of W ways. LRU and FIFO miss every "
        "time; a random victim is next needed (W + 1)/2 reads later on average, so 2/(W + 1) "
        "miss. \"hot\" alternates one hot line with new ones. LRU keeps it: 1/2. The others "
        "lose it once in W misses: (1 + 1/W)/2.",
    .explanation = "LRU bets that what was used lately will be used again. That wins for the hot "
                   "line, and is the worst possible bet for a loop slightly too large. Real caches "
                   "only approximate LRU, so what is measured is this processor's own policy, and "
                   "its count on the loop may well be lower.",
    .on_hardware = "Timed misses are those of this processor, whatever policy their row names. "
                   "Fewer than LRU's on the loop mean that it keeps some lines that LRU would "
                   "evict, or that a prefetcher has guessed some in spite of the scattered order.",
    .plan = plan,
};
