#include "compare/totals/totals.h"

#include "base/text.h"
#include "compare/totals/confounders.h"
#include "compare/totals/explain.h"
#include "compare/verdict/judge.h"
#include "counters/measurement/estimate.h"
#include "counters/measurement/event_name.h"
#include "counters/measurement/hybrid.h"

#include <math.h>
#include <string.h>

static const double fault_tolerance = 0.05;
static const double most_events_a_second = 1e10;

// Events are multiplexed only while the program runs, so a clock of CPU time comes before the
// elapsed time. Imported counts may have neither, but no run is shorter than its largest count
// allows.
static double seconds_at_least(const struct measurement *measurement) {
    double seconds = 1e-6;
    bool has_clock = false;
    vector_each (event, &measurement->events)
        if (measured_event_has_value(event)) {
            bool is_clock = event_name_is_clock(event->name);
            has_clock |= is_clock;
            seconds = fmax(seconds, event->count.value / (is_clock ? 1e9 : most_events_a_second));
        }
    return has_clock ? seconds : fmax(seconds, measurement->seconds.value);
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
    if (row->verdict == VERDICT_INCONCLUSIVE && event->status == STATUS_SCALED)
        comparison_row_explain(row, "counting fewer events at once would avoid the scaling");
    confounders_review_total(sides, meaning, row);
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
    enum {
        COMMON = 4 // the others are shown only for a name that these lack
    };
    static const struct {
        const char *name;
        enum cpu_family family;
    } families[] = {{"skylake", CPU_SKYLAKE},    {"golden-cove", CPU_GOLDEN_COVE},
                    {"zen", CPU_ZEN3},           {"neoverse", CPU_NEOVERSE},
                    {"haswell", CPU_HASWELL},    {"lion-cove", CPU_LION_COVE},
                    {"gracemont", CPU_GRACEMONT}};
    struct comparison *comparison = judged->comparison;
    size_t first = judged->list.count;
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        if (i == COMMON && judged->list.count > first)
            break;
        const struct meaning *meaning = meaning_find(base, families[i].family);
        size_t alike = first;
        while (alike < judged->list.count &&
               !compared_alike(meaning, judged->list.items[alike].meaning))
            alike++;
        if (!meaning)
            continue;
        if (alike == judged->list.count) {
            vector_push(&judged->list,
                        (struct judged_row){comparison->rows.count, .meaning = meaning});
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

// Only a run with the time model counts branches.
static const struct meaning *meaning_in(const struct profile *profile, const char *base,
                                        enum cpu_family family) {
    return profile->has[METRIC_BRANCHES] && strcasecmp(base, meaning_of_branches.name) == 0
               ? &meaning_of_branches
               : meaning_find(base, family);
}

static void add_branch_misses(const struct sides *sides, const struct measured_event *event,
                              struct comparison *comparison) {
    struct comparison_row *row = add_measured(comparison, event, NULL);
    if (row->verdict == VERDICT_MEASURED_ONLY)
        comparison_row_explain(row,
                               "the model estimates %s, with a predictor that is not this CPU's",
                               text_count(sides->profile->totals.of[METRIC_BRANCH_MISSES]).text);
}

static void add_event(const struct sides *sides, const struct measured_event *event,
                      struct judged_rows *judged) {
    struct comparison *comparison = judged->comparison;
    struct event_name name = event_name_split(event->name);
    enum cpu_family family = sides->cpu ? sides->cpu->family : CPU_ANY;
    const struct meaning *meaning = meaning_in(sides->profile, name.base, family);
    if (strcasecmp(name.base, "page-faults") == 0 && sides->profile->has_page_faults) {
        add_faults(sides, event, comparison);
    } else if (strcasecmp(name.base, "branch-misses") == 0 &&
               sides->profile->has[METRIC_BRANCH_MISSES]) {
        add_branch_misses(sides, event, comparison);
    } else if (!meaning || hybrid_is_efficiency_pmu(name.pmu)) {
        struct comparison_row *row = add_measured(comparison, event, NULL);
        if (row->verdict == VERDICT_MEASURED_ONLY && event->evidence != EVIDENCE_SOFTWARE)
            comparison_row_explain(row, "what it counts on this CPU is not known");
    } else if (!sides->cpu && meaning->families != CPU_ANY && measured_event_has_value(event)) {
        add_each_meaning(sides, event, name.base, judged);
    } else {
        vector_push(&judged->list,
                    (struct judged_row){comparison->rows.count, meaning, .families = family});
        add_meaning(sides, event, meaning, add_measured(comparison, event, meaning->metric));
    }
}

unsigned compare_totals(const struct sides *sides, struct comparison *comparison) {
    const struct measurement *measurement = sides->measurement;
    struct judged_rows judged = {.comparison = comparison};
    double seconds = seconds_at_least(measurement);
    vector_each (event, &measurement->events) {
        struct measured_event joined;
        double other_share;
        bool is_timed = event->evidence == EVIDENCE_TIMING && measured_event_has_value(event);
        if (is_timed || strncmp(event->name, "mem:", 4) == 0 ||
            !hybrid_join(measurement, event, &joined, &other_share))
            continue;
        if (joined.status == STATUS_SCALED)
            joined.count =
                estimate_scaled(joined.count, joined.running_share, seconds * fmax(1, joined.runs));
        size_t first = comparison->rows.count;
        add_event(sides, &joined, &judged);
        for (size_t i = first; other_share > 0 && i < comparison->rows.count; i++)
            comparison_row_explain(
                &comparison->rows.items[i],
                "weighted with the other kinds of core, which ran %.0f%% of the time",
                100 * other_share);
    }
    vector_each (row, &judged.list)
        for (enum effect effect = 0; effect < EFFECT_COUNT; effect++)
            row->adjusted[effect] = sides->what_if->tried >> effect & 1 && row->meaning->metric
                                        ? meaning_predict(row->meaning, sides->profile,
                                                          sides->what_if->totals[effect].count)
                                        : NAN;
    unsigned effects = explain_rows(&judged);
    vector_free(&judged.list);
    return effects;
}
