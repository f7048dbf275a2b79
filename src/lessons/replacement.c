#include "lessons/lesson.h"

#include <inttypes.h>

EMBED_WORKLOAD(replacement);

enum {
    STEPS = 1 << 21,
    TOY_ROUNDS = 100, // enough for random replacement to near its average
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

static const char *const by_chance =
    "The prediction for random replacement is an average, and the simulation is one draw.";

// The misses of a round after the first.
static double later_misses(const struct lesson_plan *plan, enum policy policy, bool looping,
                           double lines) {
    double ways = (double)plan->ways;
    if (looping)
        return policy == POLICY_RANDOM ? lines * 2 / (ways + 1) : lines;
    return policy == POLICY_LRU && ways > 1 ? lines : lines + lines / ways;
}

static void add_case(struct lesson_plan *plan, enum policy policy, bool looping) {
    uint64_t count = looping ? plan->ways + 1 : CACHES * plan->ways, lines = count * plan->sets;
    uint64_t steps = lines * (looping ? 1 : 2);
    double later = later_misses(plan, policy, looping, (double)lines);
    double first = looping ? (double)lines : fmax(later, (double)(lines + plan->sets));
    bool own = policy == plan->machine.caches[LEVEL_L1D].policy;
    const char *pattern = looping ? "loop" : "hot";
    lesson_add(
        plan,
        (struct lesson_case){policies[policy].name, !looping, pattern, pattern, .steps = steps,
                             .rounds = plan->toy ? TOY_ROUNDS : STEPS / steps, .first = first,
                             .later = later, .inexact = policy == POLICY_RANDOM ? by_chance : NULL,
                             .changes = own ? NULL : policies[policy].changes},
        "%s %" PRIu64 " %" PRIu64 " %" PRIu64, pattern, count, plan->sets * plan->line, plan->line);
    if (looping && policy == POLICY_RANDOM)
        lesson_work_out(plan,
                        lesson_text(plan,
                                    "%s x (%s + 1) = %s lines miss in the first round, and %s "
                                    "x 2 / %s = %s in each later one.",
                                    FIGURE(plan->sets), FIGURE(plan->ways), FIGURE(lines),
                                    FIGURE(lines), FIGURE(count), FIGURE(later)));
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
    .steps = "reads",
    .formula =
        "\"loop\" goes round W + 1 lines in each set, where W is the associativity (the ways). "
        "Its first round's misses are compulsory. After that LRU and FIFO miss every time; a "
        "random victim is next needed (W + 1)/2 reads later on average, so 2/(W + 1) miss. "
        "\"hot\" alternates a hot line in each set with new ones, which always miss. LRU with "
        "W > 1 misses each hot line only once: about 1/2. The others lose it once in W new "
        "lines: (1 + 1/W)/2.",
    .explanation = "LRU bets on temporal locality: that what was used lately will be used again. "
                   "That wins for the hot line, and is the worst possible bet for a loop slightly "
                   "too large. Real caches only approximate LRU, so a processor's own count on the "
                   "loop may well be lower.",
    .on_hardware = "Timed misses are those of this processor, whatever policy their row names. "
                   "Fewer than LRU's on the loop mean that it keeps some lines that LRU would "
                   "evict, or that a prefetcher has guessed some in spite of the scattered order.",
    .plan = plan,
};
