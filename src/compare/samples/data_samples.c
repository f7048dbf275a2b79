#include "compare/samples/data_samples.h"

#include "base/text.h"
#include "compare/totals/explain.h"
#include "compare/totals/totals.h"
#include "compare/verdict/judge.h"
#include "counters/measurement/estimate.h"
#include "profile/naming/layout.h"

#include <math.h>
#include <string.h>

enum {
    MOST_JUDGED = 10,
    MOST_LISTED = 5, // and judged at each level
    FEWEST_AT_LEVEL = 100,
};

static const double negligible = 0.01, level_tolerance = 0.05;

static const struct missed_level {
    const char *metric;
    enum data_source nearest; // that a load which missed it can come from
    unsigned long latency;    // in cycles: a threshold above this loses some of those loads
} levels[] = {
    {"l1d.read_misses", SOURCE_L2, 8},
    {"l2.read_misses", SOURCE_L3, 32},
    {"l3.read_misses", SOURCE_MEMORY, 128},
};

struct object_samples {
    uint32_t object;
    double simulated, samples;
    double unplaced; // samples without an object, of the instructions that miss on this one
    double sources[SOURCE_COUNT], cycles, timed;
};

struct by_object {
    const struct profile *profile;
    const struct sampled_event *event;
    unsigned number;
    struct object_samples *objects;
    double simulated, samples, unplaced; // in all
};

static void add_access(struct object_samples *object, const struct sampled_access *access) {
    object->samples++;
    object->sources[access->source]++;
    object->cycles += access->latency;
    object->timed += access->latency > 0;
}

// Gives the samples without an object for each site.
static double *gather_samples(struct by_object *table, enum data_source nearest) {
    const struct profile *profile = table->profile;
    double *unplaced = memory_new(profile->sites.count, sizeof *unplaced);
    bool takes_all = nearest == SOURCE_UNKNOWN; // those without an address too
    for (size_t i = 0; takes_all && i < profile->sites.count; i++)
        unplaced[i] = (double)tally_get(&profile->tallies, profile->sites.items[i].tally,
                                        QUANTITY_FIRST_SAMPLED + table->number);
    for (size_t i = 0; i < table->event->accesses.count; i++) {
        const struct sampled_access *access = &table->event->accesses.items[i];
        struct placed_access placed = profile->placed[table->number][i];
        if (access->source < nearest)
            continue;
        unplaced[placed.site] += !takes_all - (placed.object != NO_OBJECT);
        if (placed.object != NO_OBJECT) {
            add_access(&table->objects[placed.object], access);
            table->samples++;
        }
    }
    for (size_t i = 0; i < profile->sites.count; i++)
        table->unplaced += unplaced[i] = fmax(0, unplaced[i]);
    table->samples += table->unplaced;
    return unplaced;
}

// Takes the samples that came from `nearest` or further. `meaning` may be NULL.
static struct by_object gather(struct by_object table, enum data_source nearest,
                               const struct meaning *meaning) {
    const struct profile *profile = table.profile;
    table.objects = memory_new(profile->objects.count, sizeof *table.objects);
    for (uint32_t i = 0; i < profile->objects.count; i++)
        table.objects[i].object = i;
    double *unplaced = gather_samples(&table, nearest);
    vector_each (use, &profile->uses) {
        struct counts counts = {{0}};
        tally_add_to(&profile->tallies, use->tally, &counts);
        double simulated = meaning ? meaning_predict(meaning, profile, counts.of) : 0;
        table.objects[use->object].simulated += simulated;
        table.objects[use->object].unplaced += unplaced[use->site];
        table.simulated += simulated;
    }
    free(unplaced);
    return table;
}

static const char *name_of(const struct by_object *table, const struct object_samples *object) {
    return profile_name(table->profile, table->profile->objects.items[object->object].name);
}

// An object none of whose samples could be placed has not been measured.
static bool can_judge(const struct by_object *table, const struct object_samples *object) {
    return table->profile->objects.items[object->object].kind > DATA_CODE &&
           (object->samples > 0 || (object->simulated > 0 && object->unplaced == 0));
}

static void judge_counts(const struct by_object *table, struct shares *shares,
                         struct comparison *comparison) {
    for (size_t i = 0; i < table->profile->objects.count; i++) {
        const struct object_samples *object = &table->objects[i];
        if (can_judge(table, object))
            vector_push(&shares->list,
                        (struct share){(char *)name_of(table, object), object->simulated,
                                       object->samples, object->samples, object->unplaced});
    }
    compare_shares(shares, MOST_JUDGED, comparison);
    vector_free(&shares->list);
}

static double larger_share(const struct by_object *table, const struct object_samples *object) {
    if (!can_judge(table, object))
        return 0;
    return fmax(object->samples / table->samples, object->simulated / fmax(1, table->simulated));
}

static int by_share(const void *first, const void *second, void *table) {
    double a = larger_share(table, first), b = larger_share(table, second);
    return (a < b) - (a > b);
}

// Puts the objects in order, and gives how many are worth a row.
static size_t rank(struct by_object *table) {
    size_t count = table->profile->objects.count, rows = 0;
    qsort_r(table->objects, count, sizeof *table->objects, by_share, table);
    while (rows < count && rows < MOST_LISTED &&
           larger_share(table, &table->objects[rows]) >= negligible)
        rows++;
    return rows;
}

static struct comparison_row *add_share(const struct by_object *table, const char *metric,
                                        const char *name, double samples,
                                        struct comparison *comparison) {
    struct comparison_row *row =
        comparison_add(comparison, table->event->name, table->event->evidence, metric);
    row->place = PLACE_DATA;
    row->name = string_copy(name);
    row->is_share = true;
    row->measured = estimate_share(samples, table->samples, 1);
    row->verdict = VERDICT_MEASURED_ONLY;
    return row;
}

static void describe_sources(struct comparison_row *row, const struct object_samples *object) {
    char list[128] = "";
    int used = 0;
    for (enum data_source source = SOURCE_L1; source < SOURCE_COUNT; source++)
        if (object->sources[source] >= 0.005 * object->samples)
            used +=
                snprintf(list + used, sizeof list - (size_t)used, "%s%s %.0f%%", used ? ", " : "",
                         data_source_name(source), 100 * object->sources[source] / object->samples);
    if (used)
        comparison_row_explain(row, "served by %s", list);
    if (object->timed > 0)
        comparison_row_explain(row, "mean latency %.0f cycles", object->cycles / object->timed);
}

static void list_objects(struct by_object *table, struct comparison *comparison) {
    for (size_t i = 0, rows = rank(table); i < rows; i++) {
        const struct object_samples *object = &table->objects[i];
        describe_sources(
            add_share(table, NULL, name_of(table, object), object->samples, comparison), object);
    }
}

static void list_unplaced(const struct by_object *table, struct comparison *comparison) {
    if (table->unplaced < negligible * table->samples)
        return;
    comparison_row_explain(
        add_share(table, NULL, "[unknown]", table->unplaced, comparison), "%s",
        table->profile->sampled_at_other_addresses[table->number]
            ? "the measured run had other addresses, so only variables can be told apart"
            : "these samples have no address, or one that had no object or several");
}

// No total is compared: Intel tags only some loads, and a threshold leaves out others.
static void judge_level(struct by_object *table, const struct meaning *meaning,
                        struct comparison *comparison) {
    for (size_t i = 0, rows = rank(table); i < rows; i++) {
        const struct object_samples *object = &table->objects[i];
        struct comparison_row *row =
            add_share(table, meaning->metric, name_of(table, object), object->samples, comparison);
        size_t all_rows = rows * COUNT_OF(levels);
        row->simulated = object->simulated / table->simulated;
        row->tolerance = level_tolerance;
        row->measured = estimate_share(object->samples, table->samples, all_rows);
        judge_row(row, table->samples, "samples of such misses");
        share_allow_for_unplaced(
            row, object->unplaced,
            estimate_share(fmin(object->samples + object->unplaced, table->samples), table->samples,
                           all_rows)
                .high);
        share_doubt_losses(row, table->event);
        if (strstr(table->event->name, "ibs_op") && !strstr(table->event->name, "cnt_ctl=1"))
            judge_doubt(row, "IBS counted cycles, which favours some loads; sample "
                             "ibs_op/cnt_ctl=1/");
        if (row->verdict == VERDICT_DIVERGES)
            comparison_row_explain(row, "possibly prefetching, which lowers one object's share "
                                        "and so raises the others'");
    }
}

// The least latency of the loads that the event samples, as its name says.
static unsigned long latency_threshold(const char *event) {
    const char *term = strstr(event, "ldlat="), *intel = strcasestr(event, "latency_gt_");
    if (strstr(event, "l3missonly") && !strstr(event, "l3missonly=0"))
        return levels[COUNT_OF(levels) - 1].latency;
    return term    ? strtoul(term + strlen("ldlat="), NULL, 0)
           : intel ? strtoul(intel + strlen("latency_gt_"), NULL, 10)
                   : 0;
}

// perf makes an event of each thing that Arm's SPE saw, such as l1d-miss or tlb-miss, and only some
// of them take loads whatever their level.
static bool favours_no_level(const char *event) {
    return !strstr(event, "-miss") && !strstr(event, "llc-") && !strstr(event, "remote-");
}

static void judge_levels(struct by_object empty, const struct cpu *cpu,
                         struct comparison *comparison) {
    const struct profile *profile = empty.profile;
    // Lion Cove reports a hit in the level behind the model's l1d as one in L1.
    size_t first = cpu && cpu->family == CPU_LION_COVE;
    for (const struct missed_level *level = levels + first; level < levels + COUNT_OF(levels);
         level++) {
        if (latency_threshold(empty.event->name) > level->latency ||
            !(metric_sum(level->metric, profile, profile->totals.of) > 0))
            continue;
        struct meaning meaning = {.metric = level->metric};
        struct by_object table = gather(empty, level->nearest, &meaning);
        if (table.samples >= FEWEST_AT_LEVEL && table.simulated > 0)
            judge_level(&table, &meaning, comparison);
        free(table.objects);
    }
}

void compare_data_samples(const struct sides *sides, unsigned number, struct shares shares,
                          struct comparison *comparison) {
    const struct profile *profile = sides->profile;
    struct by_object empty = {.profile = profile, .event = shares.event, .number = number};
    struct by_object table = gather(empty, SOURCE_UNKNOWN, shares.meaning);
    // Accesses that hit have no object in the model.
    if (shares.meaning &&
        table.simulated == meaning_predict(shares.meaning, profile, profile->totals.of)) {
        judge_counts(&table, &shares, comparison);
    } else {
        free(table.objects);
        table = gather(empty, SOURCE_UNKNOWN, NULL);
        list_objects(&table, comparison);
    }
    list_unplaced(&table, comparison);
    free(table.objects);
    if (!shares.meaning && favours_no_level(shares.event->name))
        judge_levels(empty, sides->cpu, comparison);
}
