#include "compare/totals/repeatable.h"

#include "compare/totals/explain.h"
#include "compare/verdict/judge.h"

#include <math.h>
#include <string.h>

const char not_repeatable[] = "the program does not do the same in every run";

struct address_bounds {
    uint64_t low, high;
};

static struct address_bounds *module_extents(const struct sim_result *result) {
    struct address_bounds *extents = memory_new(result->modules.count, sizeof *extents);
    for (size_t i = 0; i < result->site_count; i++) {
        struct stream_site site;
        struct metrics metrics;
        sim_result_site(result, i, &site, &metrics);
        if (site.module >= result->modules.count)
            continue;
        struct address_bounds *extent = &extents[site.module];
        extent->low = extent->high && extent->low < site.address ? extent->low : site.address;
        extent->high = extent->high > site.address ? extent->high : site.address;
    }
    return extents;
}

static const char *doubt_from_modules(const struct sim_result *result,
                                      const struct address_bounds *extents) {
    unsigned programs = 0;
    for (size_t i = 0; i < result->modules.count; i++) {
        const char *path = result->modules.items[i];
        if (!path || !extents[i].high)
            continue;
        if (strcmp(path, "[vdso]") == 0)
            return "the program reads the clock, so it need not do the same in every run";
        programs += path[0] == '/' && !strstr(basename(path), ".so");
        bool overlaps = false;
        for (size_t j = 0; j < i && path[0] == '/'; j++)
            overlaps |= extents[j].low <= extents[i].high && extents[i].low <= extents[j].high;
        if (programs > 1 || overlaps)
            return "code is loaded more than once, so one address does not stand for one place";
    }
    return NULL;
}

const char *repeatable_doubt(const struct sim_result *result, struct ending ending) {
    if (ending.signal)
        return "the program crashes, and an instruction that starts need not retire";
    if (result->threads.count > 1)
        return "threads and processes meet at other moments when traced, which can change their "
               "paths";
    struct address_bounds *extents = module_extents(result);
    const char *doubt = doubt_from_modules(result, extents);
    free(extents);
    return doubt;
}

static bool did_other_work(const struct comparison *comparison) {
    vector_each (row, &comparison->rows)
        if (row->place == PLACE_TOTAL && row->metric && strcmp(row->metric, "instructions") == 0)
            return row->verdict == VERDICT_DIVERGES;
    return false;
}

// How far the row's simulated number moves in a second simulation. That has no time model, whose
// metrics are taken to follow the instructions.
static double change_in(const struct comparison_row *row, const struct profile *profile,
                        const struct sim_result *second) {
    if (comparison_row_is_estimate(row) || strcmp(row->metric, metric_name(METRIC_BRANCHES)) == 0) {
        double growth = (double)second->totals.count[METRIC_INSTRUCTIONS] /
                        (double)profile->totals.of[METRIC_INSTRUCTIONS];
        return fabs(growth - 1) * fmax(row->simulated, row->measured.value);
    }
    double first = metric_sum(row->metric, profile, profile->totals.of);
    double change = fabs(metric_sum(row->metric, profile, second->totals.count) - first);
    return row->is_share ? change / (double)profile->totals.of[METRIC_LOADS] : change;
}

void repeatable_review(const struct profile *profile, const struct sim_result *second,
                       const char *doubt, struct comparison *comparison) {
    bool other_work = doubt && did_other_work(comparison);
    vector_each (row, &comparison->rows) {
        if (other_work)
            judge_doubt(row, doubt);
        if (!second || !row->metric)
            continue;
        // One repeat only hints at the spread, so a small change is enough.
        if (change_in(row, profile, second) > fabs(row->measured.value - row->simulated) / 20)
            judge_doubt(row, not_repeatable);
    }
}

static const char *difference(const struct measurement *measurement, struct ending ending,
                              bool complete) {
    if (!complete && !ending_is_crash(ending))
        return "the simulated run was cut short";
    if (measurement->attached)
        return "only a part of the program's run was counted";
    if (measurement->endings_differ ||
        (measurement->runs && measurement->ending.status != ending.status))
        return "the runs ended differently";
    if (measurement->region_left_unseen)
        return "the region ended without returning, which the counters notice too late";
    return NULL;
}

void repeatable_check_endings(const struct measurement *measurement, struct ending ending,
                              bool complete, struct comparison *comparison) {
    const char *reason = difference(measurement, ending, complete);
    vector_each (row, &comparison->rows) {
        if (!reason || row->verdict == VERDICT_MEASURED_ONLY || row->verdict == VERDICT_UNAVAILABLE)
            continue;
        free(row->reason);
        free(row->effect);
        row->reason = row->effect = NULL;
        row->adjusted = NAN;
        judge_withhold(row, reason);
    }
}
