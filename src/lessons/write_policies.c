#include "lessons/lesson.h"

#include <inttypes.h>

EMBED_WORKLOAD(write_policies);

static const struct write_policy {
    const char *name;
    bool through, allocates;
} policies[] = {
    {"back/allocate", false, true},
    {"back/around", false, false},
    {"through/allocate", true, true},
    {"through/around", true, false},
};

struct transfers {
    const char *name;
    enum metric metric;
    uint64_t first, later;
};

// Memory lies right behind L1, so that its traffic is that of L1's policy.
static void add_case(struct lesson_plan *plan, const struct write_policy *policy,
                     const char *kernel, uint64_t lines, uint64_t stride,
                     struct transfers traffic) {
    const char *changes =
        lesson_text(plan, "l2.size=0,l3.size=0,l1d.write=%s,l1d.allocate=%s",
                    policy->through ? "through" : "back", policy->allocates ? "yes" : "no");
    lesson_add(plan,
               (struct lesson_case){policy->name, .x_name = traffic.name, kernel, traffic.metric,
                                    .steps = lines * plan->line / stride,
                                    .rounds = lesson_rounds(plan), .first = (double)traffic.first,
                                    .later = (double)traffic.later, .changes = changes},
               "%s %" PRIu64 " %" PRIu64, kernel, lines * plan->line, stride);
}

// The load fills the line, so no store misses, and no line is ever evicted.
static void add_update(struct lesson_plan *plan, const struct write_policy *policy) {
    uint64_t lines = plan->lines / 2, written = policy->through ? lines * plan->elements : 0;
    add_case(plan, policy, "update", lines, 8,
             (struct transfers){"update reads", METRIC_MEMORY_READS, lines, 0});
    add_case(plan, policy, "update", lines, 8,
             (struct transfers){"update writes", METRIC_MEMORY_WRITES, written, written});
}

// Every store misses.
static void add_sparse(struct lesson_plan *plan, const struct write_policy *policy) {
    uint64_t lines = 2 * plan->lines, filled = policy->allocates ? lines : 0;
    uint64_t still_dirty = policy->allocates && !policy->through ? plan->lines : 0;
    add_case(plan, policy, "sparse", lines, plan->line,
             (struct transfers){"sparse reads", METRIC_MEMORY_READS, filled, filled});
    add_case(plan, policy, "sparse", lines, plan->line,
             (struct transfers){"sparse writes", METRIC_MEMORY_WRITES, lines - still_dirty, lines});
    if (still_dirty)
        lesson_work_out(plan, lesson_text(plan,
                                          "The first %s stores fill empty ways. Each of the first "
                                          "round's other %s evicts a dirty line, as do all %s of "
                                          "each later round.",
                                          FIGURE(still_dirty), FIGURE(lines - still_dirty),
                                          FIGURE(lines)));
}

static void plan(struct lesson_plan *plan) {
    for (size_t i = 0; i < COUNT_OF(policies); i++) {
        add_update(plan, &policies[i]);
        add_sparse(plan, &policies[i]);
    }
    plan->givens = lesson_text(plan, "Here \"update\" has %s lines, and \"sparse\" %s.",
                               FIGURE(plan->lines / 2), FIGURE(2 * plan->lines));
}

const struct lesson lesson_write_policies = {
    .name = "write-policies",
    .summary = "Write-back or write-through, with write-allocate or without",
    .workload = WORKLOAD(write_policies),
    .series_title = "policy",
    .x_title = "traffic",
    .axis_title = "Pattern, and its reads from memory or writes to it",
    .axis = AXIS_NAMES,
    .counted = "Memory transfers",
    .step = "store",
    .steps = "stores",
    .formula =
        "Memory lies right behind L1 here. Write-through writes to it at every store, and "
        "write-back only when a dirty line is evicted, not at the end. On a store that misses, "
        "write-allocate reads the line, while write-around (no-write-allocate) sends the store to "
        "memory. \"update\" adds to every 8 bytes of an array half the size of L1, so its loads "
        "have one compulsory miss a line, and its stores all hit. \"sparse\" stores once in each "
        "line of an array twice the size of L1, so its stores all miss.",
    .explanation =
        "Write-back bets on temporal locality: many stores to a line cost one write. "
        "Write-allocate "
        "bets that a line which was stored to will be used again, and otherwise reads it for "
        "nothing. The bets go together, so the usual pairs are write-back with write-allocate, and "
        "write-through with write-around. A read or a write-back moves a whole line, and a store "
        "sent to memory only its 8 bytes, but each counts as one transfer.",
    .unmeasured = "Nothing is measured, since a program cannot change its processor's policy. Most "
                  "write back and allocate.",
    .plan = plan,
};
