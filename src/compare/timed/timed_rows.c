#include "compare/timed/timed_rows.h"

#include "compare/totals/confounders.h"
#include "compare/totals/explain.h"
#include "compare/verdict/judge.h"

#include <math.h>
#include <string.h>

#define BIT(effect) (1U << EFFECT_##effect)
#define ANY_CACHE (BIT(PREFETCH) | BIT(REPLACEMENT))
#define LOWER_CACHE (ANY_CACHE | BIT(PLACEMENT) | BIT(ZERO_PAGE))

// An effect must keep the agreeing rows of the same group. L1 has its own, since a prefetcher that
// hides memory need not get its lines as far as L1.
static const struct meaning meanings[TIMED_LEVELS] = {
    {.families = 1, .metric = "l1d.read_misses", .effects = ANY_CACHE},
    {.families = 2, .metric = "l2.read_misses", .effects = LOWER_CACHE},
    {.families = 2, .metric = "l3.read_misses", .effects = LOWER_CACHE | BIT(L3_SHARE)},
    {.families = 4, .metric = "dtlb.misses", .effects = BIT(REPLACEMENT)},
    {.families = 4, .metric = "stlb.misses", .effects = BIT(REPLACEMENT)},
};

// The share of loads that a burst of other work is taken to turn into misses, at most.
static const double most_missed_in_burst = 0.3;

// The intervals are normal ones, which fewer samples with a long tail do not bear out.
static const double fewest_to_diverge = 100;

// A load that is split can miss twice, and is timed once.
static double share_of(const struct load_place *place, double misses) {
    return fmin(1, misses / place->simulated.loads);
}

// A saved simulation keeps only the totals of each effect, which scale the total's misses.
static double share_with(const struct sides *sides, const struct load_places *places,
                         const struct load_place *place, enum timed_level level,
                         enum effect effect) {
    if (places->effects >> effect & 1)
        return share_of(place, place->with_effect[effect][level]);
    enum metric metric = timed_levels[level].metric;
    double baseline = (double)sides->profile->totals.of[metric];
    if (place->kind != PLACE_TOTAL || !(sides->what_if->tried >> effect & 1) || !(baseline > 0))
        return NAN;
    return share_of(place, place->simulated.misses[level] *
                               (double)sides->what_if->totals[effect].count[metric] / baseline);
}

static void explain_absence(const struct load_places *places, const struct load_place *place,
                            enum timed_level level, struct comparison_row *row) {
    const struct timed_level_facts *facts = &timed_levels[level];
    row->verdict = VERDICT_INCONCLUSIVE;
    if (!mixture_separates(places->levels.mixtures[facts->hierarchy], facts->level))
        comparison_row_explain(row,
                               "the clock could not tell %s from %s; it would take a finer "
                               "clock, a quieter machine or a PMU",
                               facts->name, facts->below);
    else if (!place->samples)
        comparison_row_explain(row, "no load was sampled; it would take a longer run");
}

// Replaces the promise that more samples would settle a row, where they would not.
static void explain_bias(double bias, struct comparison_row *row) {
    double room = fabs(fabs(row->measured.value - row->simulated) - row->tolerance);
    if (row->verdict != VERDICT_INCONCLUSIVE || bias < fmax(room, row->tolerance / 5) ||
        bias < (row->measured.high - row->measured.low) / 4)
        return;
    free(row->reason);
    row->reason =
        string_format("the clock's steps and drift leave it open by %.0f points; it would take a "
                      "finer clock, a quieter machine or a PMU",
                      100 * bias);
}

// The translator runs while the program meets new code, and may share its caches. So may other
// work.
static void doubt_if_disturbed(const struct load_place *place, enum timed_level level,
                               struct comparison_row *row) {
    struct comparison_row rest = *row;
    rest.measured = place->undisturbed.of[level];
    double excess = row->measured.value - row->simulated;
    double by_bursts = most_missed_in_burst * place->in_bursts;
    if (excess < 0 || excess > row->tolerance + place->paused + by_bursts ||
        judge_against(&rest, row->simulated) == VERDICT_DIVERGES)
        return;
    judge_doubt(row, place->paused > by_bursts
                         ? "the excess may come from pauses for translating new code; a longer run "
                           "would settle it"
                         : "the excess may come from other work on the core, which made the clock "
                           "noisy; try again when the machine is quieter");
}

static struct comparison_row *add_row(const struct sides *sides, const struct load_places *places,
                                      const struct load_place *place, enum timed_level level,
                                      struct comparison *comparison) {
    const struct timed_level_facts *facts = &timed_levels[level];
    bool is_modelled = sides->profile->has[facts->metric] && place->simulated.loads > 0;
    if (!is_modelled && isnan(place->measured.of[level].value))
        return NULL;
    struct comparison_row *row =
        comparison_add(comparison, TIMED_LOADS, EVIDENCE_TIMING, metric_name(facts->metric));
    row->place = place->kind;
    row->name = place->name ? string_copy(place->name) : NULL;
    row->is_share = true;
    row->measured = place->measured.of[level];
    if (!is_modelled) {
        row->verdict = VERDICT_MEASURED_ONLY;
        return NULL;
    }
    row->simulated = share_of(place, place->simulated.misses[level]);
    row->tolerance = facts->tolerance + row->simulated * place->loads_error;
    if (isnan(row->measured.value)) {
        explain_absence(places, place, level, row);
        return NULL;
    }
    judge_row(row, (double)place->samples, "samples, from a longer run or -r,");
    explain_bias(place->measured.bias[level], row);
    doubt_if_disturbed(place, level, row);
    if ((double)place->samples < fewest_to_diverge)
        judge_doubt(row,
                    "so few samples can mislead; 100, from a longer run or -r, would settle it");
    return row;
}

static const char *cause_of_excess(const struct sides *sides, enum timed_level level) {
    bool has_threads = sides->profile->threads.count > 1;
    if (level == TIMED_L3)
        return has_threads ? "a line from another core can take as long as memory" : NULL;
    return has_threads && level < TIMED_L3
               ? "threads that share lines take them from each other more often than in the model"
               : "if the gap changes from run to run, other work on the core takes some of the "
                 "room";
}

// For a row that no effect explains.
static void add_other_causes(const struct sides *sides, const struct meaning *meaning,
                             struct comparison_row *row) {
    if (row->verdict != VERDICT_DIVERGES)
        return;
    if (row->measured.value > row->simulated) {
        const char *cause = cause_of_excess(sides, (enum timed_level)(meaning - meanings));
        if (cause)
            comparison_row_explain(row, "%s", cause);
        return;
    }
    const struct meaning *tlb =
        sides->cpu ? meaning_find("dTLB-load-misses", sides->cpu->family) : NULL;
    if (tlb && meaning >= &meanings[TIMED_DTLB])
        confounders_review_tlb(tlb, row);
    if (!row->reason || !strstr(row->reason, "likely cause"))
        comparison_row_explain(row, "real prefetchers also follow strides and cross pages");
}

// Each effect costs a slow simulation, so the others wait for --what-if.
static unsigned likeliest_effects(const struct comparison_row *row, const struct meaning *meaning) {
    bool fewer = row->measured.value < row->simulated;
    return row->verdict == VERDICT_DIVERGES
               ? meaning->effects & (fewer ? BIT(PREFETCH) : BIT(L3_SHARE))
               : 0;
}

static unsigned add_place(const struct sides *sides, const struct load_places *places,
                          const struct load_place *place, struct comparison *comparison) {
    struct judged_rows judged = {.comparison = comparison};
    for (enum timed_level level = 0; level < TIMED_LEVELS; level++) {
        if (!add_row(sides, places, place, level, comparison))
            continue;
        struct judged_row *added = vector_push(
            &judged.list, (struct judged_row){comparison->rows.count - 1, &meanings[level],
                                              .families = meanings[level].families});
        for (enum effect effect = 0; effect < EFFECT_COUNT; effect++)
            added->adjusted[effect] = share_with(sides, places, place, level, effect);
    }
    explain_rows(&judged);
    unsigned wanted = 0;
    vector_each (item, &judged.list) {
        add_other_causes(sides, item->meaning, &comparison->rows.items[item->index]);
        wanted |= likeliest_effects(&comparison->rows.items[item->index], item->meaning);
    }
    vector_free(&judged.list);
    return wanted;
}

unsigned compare_timed_loads(const struct sides *sides, const struct load_places *places,
                             struct comparison *comparison) {
    unsigned wanted = 0;
    if (places)
        vector_each (place, &places->list)
            wanted |= add_place(sides, places, place, comparison);
    return wanted;
}
