#include "compare/samples.h"

#include "compare/confounders.h"
#include "compare/explain.h"
#include "compare/shares.h"
#include "compare/skid.h"
#include "counters/estimate.h"
#include "counters/event_name.h"
#include "profile/view.h"

#include <math.h>
#include <string.h>

enum {
    MOST_JUDGED = 10,
    MOST_UNJUDGED = 5,
    TIMER_REACH = 2, // an interrupt waits only for the instruction that holds up retirement
    PMU_REACH = 32,
    FEWEST_LISTED = 3,
    FEWEST_SKIDDED = 5,
};

struct study {
    const struct profile *profile;
    const struct sampled_event *event;
    unsigned quantity;
    unsigned lists;                // of judged places, in the whole report
    const struct meaning *meaning; // NULL without a counterpart
    uint32_t *order;               // the sites, by function and address
    struct skid_site *sites;       // in that order
    double *simulated, *traced;    // for each site
};

static int by_place(const void *first, const void *second, void *profile) {
    const struct profile_site *sites = ((const struct profile *)profile)->sites.items;
    const struct profile_site *a = &sites[*(const uint32_t *)first];
    const struct profile_site *b = &sites[*(const uint32_t *)second];
    if (a->function != b->function)
        return a->function < b->function ? -1 : 1;
    return (a->address > b->address) - (a->address < b->address);
}

// Many sites share a tally, so each tally is evaluated once.
static void read_sites(struct study *study) {
    const struct profile *profile = study->profile;
    size_t tally_count = tally_store_count(&profile->tallies);
    double *events = memory_new(tally_count, sizeof *events);
    for (uint32_t tally = 0; tally < tally_count; tally++) {
        struct counts counts = {0};
        tally_add_to(&profile->tallies, tally, &counts);
        events[tally] = study->meaning
                            ? meaning_predict(study->meaning, profile, counts.of)
                            : (double)counts.of[METRIC_CACHE(LEVEL_L1D, CACHE_READ_MISSES)];
    }
    for (size_t i = 0; i < profile->sites.count; i++) {
        const struct profile_site *site = &profile->sites.items[study->order[i]];
        study->simulated[study->order[i]] = events[site->tally];
        study->sites[i] = (struct skid_site){
            site->function, tally_get(&profile->tallies, site->tally, METRIC_INSTRUCTIONS),
            (uint64_t)events[site->tally],
            tally_get(&profile->tallies, site->tally, study->quantity), i};
    }
    free(events);
}

static void study_begin(struct study *study) {
    size_t count = study->profile->sites.count;
    study->order = memory_new(count, sizeof *study->order);
    study->sites = memory_new(count, sizeof *study->sites);
    study->simulated = memory_new(count, sizeof *study->simulated);
    study->traced = memory_new(count, sizeof *study->traced);
    for (uint32_t i = 0; i < count; i++)
        study->order[i] = i;
    qsort_r(study->order, count, sizeof *study->order, by_place, (void *)study->profile);
    read_sites(study);
    if (study->event->precision < 2 && (study->meaning || event_name_is_clock(study->event->name)))
        skid_trace_back(study->sites, count, study->meaning ? PMU_REACH : TIMER_REACH);
    for (size_t i = 0; i < count; i++)
        study->traced[study->order[study->sites[i].origin]] += (double)study->sites[i].samples;
}

static void study_end(struct study *study) {
    free(study->order);
    free(study->sites);
    free(study->simulated);
    free(study->traced);
}

static void judge_places(const struct study *study, enum view_key key, enum place_kind place,
                         struct comparison *comparison) {
    struct shares shares = {.event = study->event,
                            .metric = study->meaning->metric,
                            .tolerance = study->meaning->tolerance,
                            .place = place,
                            .other_lists = study->lists - 1,
                            .meaning = study->meaning};
    struct view view;
    view_build(&view, study->profile, key, study->quantity);
    vector_each (row, &view.rows) {
        struct share share = {.samples = (double)row->weight};
        uint32_t site = row->first;
        do {
            share.simulated += study->simulated[site];
            share.traced += study->traced[site];
        } while ((site = view.next[site]));
        bool repeats_function = key == VIEW_LINE && !study->profile->sites.items[row->first].file;
        if (!repeats_function && share.simulated + share.traced > 0)
            vector_push(&shares.list, share)->name = view_label(&view, row).name;
    }
    size_t first = comparison->rows.count;
    compare_shares(&shares, MOST_JUDGED, comparison);
    for (size_t i = first; i < comparison->rows.count; i++)
        confounders_review_tlb(study->meaning, &comparison->rows.items[i]);
    vector_each (share, &shares.list)
        free(share->name);
    vector_free(&shares.list);
    view_free(&view);
}

static struct comparison_row *add_share(const struct study *study, enum place_kind place,
                                        char *name, double samples, struct comparison *comparison) {
    const struct sampled_event *event = study->event;
    double all = (double)event->samples;
    struct comparison_row *row = comparison_add(comparison, event->name, event->evidence, NULL);
    row->place = place;
    row->name = name;
    row->is_share = true;
    row->measured = estimate_share(fmin(samples, all), all, 1);
    row->verdict = VERDICT_MEASURED_ONLY;
    return row;
}

static void list_functions(const struct study *study, struct comparison *comparison) {
    struct view view;
    view_build(&view, study->profile, VIEW_FUNCTION, study->quantity);
    for (size_t i = 0;
         i < view.rows.count && i < MOST_UNJUDGED && view.rows.items[i].weight >= FEWEST_LISTED;
         i++)
        add_share(study, PLACE_FUNCTION, view_label(&view, &view.rows.items[i]).name,
                  (double)view.rows.items[i].weight, comparison);
    view_free(&view);
}

// Names the load whose wait drew the most samples onto the instructions after it.
static void point_out_skid(const struct study *study, struct comparison *comparison) {
    size_t load = 0;
    double most = 0;
    for (size_t i = 0; i < study->profile->sites.count; i++) {
        const struct skid_site *site = &study->sites[i];
        double skidded = study->traced[study->order[i]] - (double)site->samples;
        if (skidded > most && skidded > (double)site->samples) {
            most = skidded;
            load = i;
        }
    }
    if (most < FEWEST_SKIDDED || most < 0.1 * (double)study->event->samples)
        return;
    const struct profile_site *site = &study->profile->sites.items[study->order[load]];
    struct comparison_row *row =
        add_share(study, PLACE_LINE, profile_site_line(study->profile, site),
                  study->traced[study->order[load]], comparison);
    row->effect = string_copy("skid");
    comparison_row_explain(
        row, "skid: %.0f samples fell just after a load that misses here, and %llu on it", most,
        (unsigned long long)study->sites[load].samples);
}

static const struct meaning *counterpart(const struct sides *sides, const char *event) {
    struct event_name name = event_name_split(event);
    const struct meaning *meaning =
        meaning_find(name.base, sides->cpu ? sides->cpu->family : CPU_UNKNOWN);
    bool usable = meaning && meaning->metric && !name.kernel &&
                  !(meaning->flags & MEANING_PARTIAL) &&
                  !isnan(meaning_predict(meaning, sides->profile, sides->profile->totals.of));
    return usable ? meaning : NULL;
}

void compare_samples(const struct sides *sides, struct comparison *comparison) {
    unsigned lists = 0;
    vector_each (event, &sides->measurement->sampled)
        lists += counterpart(sides, event->name) ? 2 : 0;
    for (unsigned i = 0; i < sides->measurement->sampled.count && i < MAX_SAMPLED_EVENTS; i++) {
        const struct sampled_event *event = &sides->measurement->sampled.items[i];
        struct study study = {.profile = sides->profile,
                              .event = event,
                              .lists = lists,
                              .quantity = QUANTITY_FIRST_SAMPLED + i,
                              .meaning = counterpart(sides, event->name)};
        if (!event->samples || !sides->profile->sites.count)
            continue;
        study_begin(&study);
        if (study.meaning) {
            judge_places(&study, VIEW_FUNCTION, PLACE_FUNCTION, comparison);
            judge_places(&study, VIEW_LINE, PLACE_LINE, comparison);
        } else {
            list_functions(&study, comparison);
            point_out_skid(&study, comparison);
        }
        study_end(&study);
    }
}
