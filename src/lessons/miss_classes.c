#include "lessons/lesson.h"

#include <inttypes.h>

EMBED_WORKLOAD(miss_classes);

struct line_pattern {
    const char *name;
    uint64_t count, stride; // in lines
    uint64_t sets, ways;    // of the cache that it runs on
    const char *changes;    // that make that cache
};

// The lines come in the same order each round, so a fully associative LRU cache keeps either all of
// them or none.
static void add_pattern(struct lesson_plan *plan, size_t place,
                        const struct line_pattern *pattern) {
    uint64_t count = pattern->count;
    uint64_t lost = lines_that_thrash(pattern->sets, pattern->ways, pattern->stride, count);
    bool fits = count <= pattern->sets * pattern->ways;
    const struct {
        const char *name;
        enum cache_metric metric;
        uint64_t first, later;
    } classes[] = {
        {"compulsory", CACHE_COLD, count, 0},
        {"capacity", CACHE_CAPACITY, 0, fits ? 0 : lost},
        {"conflict", CACHE_CONFLICT, 0, fits ? lost : 0},
    };
    for (size_t i = 0; i < COUNT_OF(classes); i++) {
        lesson_add(
            plan,
            (struct lesson_case){classes[i].name, (double)place, pattern->name, "read_lines",
                                 METRIC_CACHE(LEVEL_L1D, classes[i].metric), .steps = count,
                                 .rounds = lesson_rounds(plan), .first = (double)classes[i].first,
                                 .later = (double)classes[i].later, .changes = pattern->changes},
            "%" PRIu64 " %" PRIu64, count, pattern->stride * plan->line);
        if (classes[i].later)
            lesson_work_out(
                plan, lesson_text(plan,
                                  "The first round's misses are all compulsory. In each later one, "
                                  "all %s lines miss, since a set holds only %s. A fully "
                                  "associative cache of %s lines would have kept %s.",
                                  FIGURE(count), FIGURE(plan->ways), FIGURE(plan->lines),
                                  fits ? "them" : "none of them"));
    }
}

static void plan(struct lesson_plan *plan) {
    uint64_t sets = plan->sets, ways = plan->ways, lines = plan->lines;
    const struct line_pattern patterns[] = {
        {"fits", lines / 2, 1, sets, ways, NULL},
        {"too big", 2 * lines, 1, sets, ways, NULL},
        {"4 x size", 2 * lines, 1, 4 * sets, ways,
         lesson_text(plan, "l1d.size=%" PRIu64 ",l1d.ways=%" PRIu64, 4 * plan->size, ways)},
        {"one set", 2 * ways, sets, sets, ways, NULL},
        {"all ways", 2 * ways, sets, 1, lines,
         lesson_text(plan, "l1d.size=%" PRIu64 ",l1d.ways=full", plan->size)},
    };
    size_t count = sets > 1 ? COUNT_OF(patterns) : COUNT_OF(patterns) - 2;
    for (size_t i = 0; i < count; i++)
        add_pattern(plan, i, &patterns[i]);
    if (sets == 1)
        plan->lacking = "A fully associative cache has no conflict misses. To see some, give it "
                        "more sets, as in --set l1d.ways=2";
}

const struct lesson lesson_miss_classes = {
    .name = "miss-classes",
    .summary = "Compulsory, capacity and conflict misses: the three Cs",
    .workload = WORKLOAD(miss_classes),
    .series_title = "class",
    .x_title = "pattern",
    .axis_title = "Access pattern",
    .axis = AXIS_NAMES,
    .counted = "L1 misses",
    .step = "read",
    .steps = "reads",
    .formula =
        "A round reads some lines once each. The first miss of a line is compulsory (cold). A "
        "later one is a conflict miss if a fully associative LRU cache of the same size "
        "would have hit, and otherwise a capacity miss. \"fits\" reads half as many lines as "
        "L1 holds. \"too big\" reads twice as many, and \"4 x size\" reads those with a "
        "larger L1. \"one set\" reads twice as many lines of one set as it has ways, and "
        "\"all ways\" reads those with a fully associative L1. A set with more lines than "
        "ways misses on all of them in every round.",
    .explanation = "Each class has its own cure. A larger cache, or a smaller working set, removes "
                   "capacity misses. More associativity, or padding, removes conflict misses. "
                   "Neither touches the compulsory ones: those need longer lines, or prefetching. "
                   "'cachecheck sim --why' classifies the misses of any program.",
    .unmeasured = "Nothing is measured, since a processor cannot tell the class of a miss. The "
                  "lessons working-set and conflicts measure what these misses cost.",
    .plan = plan,
};
