#include "compare/totals.h"

#include "compare/explain.h"
#include "compare/judge.h"
#include "counters/event_name.h"
#include "counters/hybrid.h"

#include <math.h>
#include <string.h>

enum {
    TOO_FEW_EVENTS = 100
};

static const double fault_tolerance = 0.05;
static const double least_seconds_in_region = 1e-3;

double metric_sum(const char *names, const struct profile *profile, const uint64_t *counts) {
    double sum = 0;
    while (*names) {
        char name[64];
        int length = (int)strcspn(names, "+");
        snprintf(name, sizeof name, "%.*s", length, names);
        names += length + (names[length] == '+');
        enum metric metric;
        sum += metric_find(name, &metric) && profile->has[metric] ? (double)counts[metric] : NAN;
    }
    return sum;
}

static struct comparison_row *add_measured(struct comparison *comparison,
                                           const struct measured_event *event, const char *metric) {
    struct comparison_row *row = comparison_add(comparison, event->name, event->evidence, metric);
    if (!measured_event_has_value(event)) {
        comparison_row_explain(row, "%s", event->reason ? event->reason : "it was not counted");
        return row;
    }
    row->measured = event->count;
    row->verdict = VERDICT_MEASURED_ONLY;
    if (event->status == STATUS_SCALED)
        comparison_row_explain(row, "scaled up from %.0f%% of the run", 100 * event->running_share);
    return row;
}

static bool moved_in_bulk(const struct comparison_row *row, const uint64_t *totals) {
    uint64_t elements = (strstr(row->metric, "loads") ? totals[METRIC_REP_LOADS] : 0) +
                        (strstr(row->metric, "stores") ? totals[METRIC_REP_STORES] : 0);
    return (double)elements > row->simulated * row->tolerance;
}

// One for each fault, for each tick of a 1000 Hz clock, and a few for each stop at a region's edge.
static double interrupts_at_most(const struct sides *sides) {
    const struct measurement *measurement = sides->measurement;
    double most = TOO_FEW_EVENTS + 4 * (double)measurement->region_entries;
    vector_each (event, &measurement->events) {
        if (!measured_event_has_value(event))
            continue;
        if (strcasecmp(event_name_split(event->name).base, "page-faults") == 0)
            most += event->count.high;
        else if (event_name_is_clock(event->name))
            most += event->count.high / 1e6;
    }
    return most;
}

// Withdraws the verdicts that this event cannot support.
static void apply_limits(const struct sides *sides, const struct meaning *meaning,
                         struct comparison_row *row) {
    const struct measurement *measurement = sides->measurement;
    double excess = row->measured.value - row->simulated;
    if (meaning->flags & MEANING_BULK && moved_in_bulk(row, sides->profile->totals.of))
        judge_withhold(row, "hardware moves the elements of rep instructions in bulk, and they are "
                            "more than the tolerance");
    if (meaning->effects && measurement->region &&
        measurement->region_seconds < least_seconds_in_region * (double)measurement->region_entries)
        judge_withhold(row, "the region lasts under 1 ms an entry, so stopping at it disturbs the "
                            "caches; choose a function further out");
    if (meaning->flags & MEANING_PARTIAL && excess < 0)
        judge_doubt(row, "that is only a part of the metric, so it may be lower");
    if (meaning->flags & MEANING_INTERRUPTS && excess > 0 && excess <= interrupts_at_most(sides))
        judge_doubt(row, "each interrupt and page fault adds one; a longer run would settle it");
    if (fmax(row->measured.value, row->simulated) < TOO_FEW_EVENTS)
        judge_doubt(row, "there are too few events; a longer run would settle it");
}

static void add_meaning(const struct sides *sides, const struct measured_event *event,
                        const struct meaning *meaning, struct comparison_row *row) {
    if (meaning->metric)
        row->simulated = meaning_predict(meaning, sides->profile, sides->profile->totals.of);
    if (row->verdict == VERDICT_UNAVAILABLE ||
        (!meaning->metric && event->evidence == EVIDENCE_SOFTWARE))
        return;
    comparison_row_explain(row, "counts %s", meaning->counts);
    if (!meaning->metric)
        return;
    struct event_name name = event_name_split(event->name);
    if (isnan(row->simulated) || name.kernel) {
        comparison_row_explain(row, name.kernel ? "it counts kernel mode, which is not traced"
                                                : "the simulated machine lacks that level");
        row->simulated = NAN;
        return;
    }
    row->tolerance = meaning->tolerance;
    judge_row(row, event->runs ? event->runs : 1, "runs");
    apply_limits(sides, meaning, row);
    if (!name.user && row->verdict == VERDICT_DIVERGES && row->measured.value > row->simulated)
        comparison_row_explain(row, "without ':u' it may include the kernel's work");
}

// The model predicts the faults in anonymous memory only, and a total cannot tell them from others.
static void add_faults(const struct sides *sides, const struct measured_event *event,
                       struct comparison *comparison) {
    struct comparison_row *row = add_measured(comparison, event, "page_faults");
    row->simulated = (double)sides->profile->page_faults;
    if (row->verdict == VERDICT_UNAVAILABLE)
        return;
    row->tolerance = fault_tolerance;
    judge_row(row, event->runs ? event->runs : 1, "runs");
    judge_doubt(row, "the total also has faults in files, and lacks pages that were huge or that "
                     "the kernel touched first; only a match by address, in 'run', can decide");
}

static bool compared_alike(const struct meaning *a, const struct meaning *b) {
    return a && b &&
           (a->metric && b->metric ? strcmp(a->metric, b->metric) == 0 : a->metric == b->metric);
}

// For a CPU that nobody named: one row for each metric that the event stands for somewhere.
static void add_each_meaning(const struct sides *sides, const struct measured_event *event,
                             const char *base, struct judged_rows *judged) {
    static const struct cpu families[] = {{"skylake", CPU_SKYLAKE},
                                          {"golden-cove", CPU_GOLDEN_COVE},
                                          {"zen", CPU_ZEN3},
                                          {"neoverse", CPU_NEOVERSE}};
    struct comparison *comparison = judged->comparison;
    size_t first = judged->list.count;
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        const struct meaning *meaning = meaning_find(base, families[i].family);
        size_t alike = first;
        while (alike < judged->list.count &&
               !compared_alike(meaning, judged->list.items[alike].meaning))
            alike++;
        if (!meaning)
            continue;
        if (alike == judged->list.count) {
            vector_push(&judged->list, (struct judged_row){comparison->rows.count, meaning, 0});
            add_meaning(sides, event, meaning, add_measured(comparison, event, meaning->metric));
        }
        judged->list.items[alike].families |= families[i].family;
        struct comparison_row *row = &comparison->rows.items[judged->list.items[alike].index];
        char *others = row->cpu;
        row->cpu =
            string_format("%s%s%s", others ? others : "", others ? ", " : "", families[i].name);
        free(others);
    }
}

static void add_event(const struct sides *sides, const struct measured_event *event,
                      struct judged_rows *judged) {
    struct comparison *comparison = judged->comparison;
    struct event_name name = event_name_split(event->name);
    enum cpu_family family = sides->cpu ? sides->cpu->family : CPU_ANY;
    const struct meaning *meaning = meaning_find(name.base, family);
    if (strcasecmp(name.base, "page-faults") == 0 && sides->profile->has_page_faults) {
        add_faults(sides, event, comparison);
    } else if (!meaning || strcmp(name.pmu, "cpu_atom") == 0) {
        struct comparison_row *row = add_measured(comparison, event, NULL);
        if (row->verdict == VERDICT_MEASURED_ONLY && event->evidence != EVIDENCE_SOFTWARE)
            comparison_row_explain(row, "what it counts on this CPU is not known");
    } else if (!sides->cpu && meaning->families != CPU_ANY && measured_event_has_value(event)) {
        add_each_meaning(sides, event, name.base, judged);
    } else {
        vector_push(&judged->list, (struct judged_row){comparison->rows.count, meaning, family});
        add_meaning(sides, event, meaning, add_measured(comparison, event, meaning->metric));
    }
}

unsigned compare_totals(const struct sides *sides, struct comparison *comparison) {
    const struct measurement *measurement = sides->measurement;
    struct judged_rows judged = {.comparison = comparison};
    vector_each (event, &measurement->events) {
        struct measured_event joined;
        double atom_share;
        if (strncmp(event->name, "mem:", 4) == 0 ||
            !hybrid_join(measurement, event, &joined, &atom_share))
            continue;
        size_t first = comparison->rows.count;
        add_event(sides, &joined, &judged);
        for (size_t i = first; atom_share > 0 && i < comparison->rows.count; i++)
            comparison_row_explain(&comparison->rows.items[i],
                                   "weighted with cpu_atom, which ran %.0f%% of the time",
                                   100 * atom_share);
    }
    unsigned effects = explain_rows(&judged, sides->profile, sides->what_if);
    vector_free(&judged.list);
    return effects;
}
