#include "compare/samples/samples.h"

#include "compare/samples/data_samples.h"
#include "compare/samples/shares.h"
#include "compare/samples/skid.h"
#include "compare/totals/confounders.h"
#include "compare/totals/explain.h"
#include "counters/measurement/estimate.h"
#include "counters/measurement/event_name.h"
#include "profile/views/view.h"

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
    double *skidded;               // the part of `traced` that fell on later sites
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
    study->skidded = memory_new(count, sizeof *study->skidded);
    for (uint32_t i = 0; i < count; i++)
        study->order[i] = i;
    qsort_r(study->order, count, sizeof *study->order, by_place, (void *)study->profile);
    read_sites(study);
    if (study->event->precision < 2 && (study->meaning || event_name_is_clock(study->event->name)))
        skid_trace_back(study->sites, count, study->meaning ? PMU_REACH : TIMER_REACH);
    for (size_t i = 0; i < count; i++) {
        const struct skid_site *site = &study->sites[i];
        study->traced[study->order[site->origin]] += (double)site->samples;
        if (site->origin != i)
            study->skidded[study->order[site->origin]] += (double)site->samples;
    }
}

static void study_end(struct study *study) {
    free(study->order);
    free(study->sites);
    free(study->simulated);
    free(study->traced);
    free(study->skidded);
}

static struct shares empty_shares(const struct study *study, enum place_kind place) {
    struct shares shares = {.event = study->event, .place = place, .meaning = study->meaning};
    if (study->meaning) {
        shares.metric = study->meaning->metric;
        shares.tolerance = study->meaning->tolerance;
        shares.other_lists = study->lists - 1;
    }
    return shares;
}

static void review_tlb(const struct study *study, size_t first, struct comparison *comparison) {
    for (size_t i = first; study->meaning && i < comparison->rows.count; i++)
        confounders_review_tlb(study->meaning, &comparison->rows.items[i]);
}

static void judge_places(const struct study *study, enum view_key key, enum place_kind place,
                         struct comparison *comparison) {
    struct shares shares = empty_shares(study, place);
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
    compare_shares(&shares, MOST_JUDGED, comparison);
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

// The samples of a source line, which may have several loads.
struct line_samples {
    const struct view_row *row;
    double traced, after_loads, on_loads;
    bool skids; // one of its loads has more samples after it than on it
};

static struct line_samples samples_of_line(const struct study *study, const struct view *view,
                                           const struct view_row *row) {
    struct line_samples line = {.row = row};
    uint32_t site = row->first;
    do {
        line.traced += study->traced[site];
        line.after_loads += study->skidded[site];
        double on_it = study->traced[site] - study->skidded[site];
        line.on_loads += study->skidded[site] > 0 ? on_it : 0;
        line.skids |= study->skidded[site] > on_it;
    } while ((site = view->next[site]));
    return line;
}

// Code with no source lines goes by its function, which may have a row already.
static struct comparison_row *row_of_line(const struct study *study, const struct view *view,
                                          const struct line_samples *line,
                                          struct comparison *comparison) {
    char *name = view_label(view, line->row).name;
    vector_each (row, &comparison->rows)
        if (row->is_share && !strcmp(row->event, study->event->name) && !strcmp(row->name, name)) {
            free(name);
            return row;
        }
    return add_share(study, PLACE_LINE, name, line->traced, comparison);
}

static void add_skidded_line(const struct study *study, const struct view *view,
                             const struct line_samples *line, struct comparison *comparison) {
    struct comparison_row *row = row_of_line(study, view, line, comparison);
    row->effect = string_copy("skid");
    char fell[64] = "";
    if (line->traced != (double)line->row->weight)
        snprintf(fell, sizeof fell, ", though %.0f fell on this line", (double)line->row->weight);
    comparison_row_explain(row,
                           "skid: %.0f samples fell just after a load that misses here, and %.0f "
                           "on it; the share is %.0f of %.0f samples%s",
                           line->after_loads, line->on_loads, line->traced,
                           (double)study->event->samples, fell);
}

// Names the line whose loads drew the most samples onto the instructions after them.
static void point_out_skid(const struct study *study, struct comparison *comparison) {
    struct view view;
    view_build(&view, study->profile, VIEW_LINE, study->quantity);
    struct line_samples most = {0};
    vector_each (row, &view.rows) {
        struct line_samples line = samples_of_line(study, &view, row);
        if (line.skids && line.after_loads > most.after_loads)
            most = line;
    }
    if (most.row && most.after_loads >= fmax(FEWEST_SKIDDED, 0.1 * (double)study->event->samples))
        add_skidded_line(study, &view, &most, comparison);
    view_free(&view);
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
        if (counterpart(sides, event->name))
            lists += event->accesses.count && sides->profile->spans.count ? 3 : 2;
    for (unsigned i = 0; i < sides->measurement->sampled.count && i < MAX_SAMPLED_EVENTS; i++) {
        const struct sampled_event *event = &sides->measurement->sampled.items[i];
        struct study study = {.profile = sides->profile,
                              .event = event,
                              .lists = lists,
                              .quantity = QUANTITY_FIRST_SAMPLED + i,
                              .meaning = counterpart(sides, event->name)};
        if (!event->samples || !sides->profile->sites.count || event == sides_timer(sides))
            continue;
        study_begin(&study);
        size_t first = comparison->rows.count;
        if (study.meaning) {
            judge_places(&study, VIEW_FUNCTION, PLACE_FUNCTION, comparison);
            judge_places(&study, VIEW_LINE, PLACE_LINE, comparison);
        } else {
            list_functions(&study, comparison);
            point_out_skid(&study, comparison);
        }
        if (sides->profile->placed[i])
            compare_data_samples(sides, i, empty_shares(&study, PLACE_DATA), comparison);
        review_tlb(&study, first, comparison);
        study_end(&study);
    }
}
