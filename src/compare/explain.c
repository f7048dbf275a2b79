#include "compare/explain.h"

#include "base/text.h"
#include "compare/confounders.h"
#include "compare/judge.h"
#include "compare/totals.h"

#include <math.h>
#include <string.h>

struct trial {
    const struct judged_rows *rows;
    const struct profile *profile;
    const struct what_if *what_if;
};

double meaning_predict(const struct meaning *meaning, const struct profile *profile,
                       const uint64_t *counts) {
    double predicted = metric_sum(meaning->metric, profile, counts);
    if (!(meaning->flags & MEANING_PREFETCHES))
        return predicted;
    char name[64];
    snprintf(name, sizeof name, "%.*s.prefetches", (int)strcspn(meaning->metric, "."),
             meaning->metric);
    enum metric prefetches;
    return predicted + (metric_find(name, &prefetches) ? (double)counts[prefetches] : 0);
}

static struct comparison_row *row_of(const struct trial *trial, const struct judged_row *judged) {
    return &trial->rows->comparison->rows.items[judged->index];
}

static double adjusted(const struct trial *trial, const struct judged_row *judged,
                       enum effect effect) {
    return meaning_predict(judged->meaning, trial->profile, trial->what_if->totals[effect].count);
}

static bool agrees_with(const struct trial *trial, const struct judged_row *judged,
                        enum effect effect) {
    const struct comparison_row *row = row_of(trial, judged);
    return judge(adjusted(trial, judged, effect), row->measured, row->tolerance) == VERDICT_AGREES;
}

// The agreeing row that the effect would break, or NULL.
static const struct comparison_row *broken_by(const struct trial *trial, enum effect effect,
                                              unsigned families) {
    vector_each (other, &trial->rows->list)
        if (other->families & families && row_of(trial, other)->verdict == VERDICT_AGREES &&
            !agrees_with(trial, other, effect))
            return row_of(trial, other);
    return NULL;
}

static void accept_effects(const struct trial *trial, const struct judged_row *judged,
                           unsigned tried) {
    struct comparison_row *row = row_of(trial, judged);
    for (enum effect effect = 0; effect < EFFECT_COUNT; effect++) {
        if (!(tried >> effect & 1) || !agrees_with(trial, judged, effect) ||
            broken_by(trial, effect, judged->families))
            continue;
        double value = adjusted(trial, judged, effect);
        comparison_row_explain(row, "%sconsistent with %s: the model then gives %s",
                               row->effect ? "also " : "", effect_story(effect),
                               text_count((uint64_t)value).text);
        if (row->effect)
            continue;
        row->verdict = VERDICT_EXPLAINED;
        row->effect = string_copy(effect_name(effect));
        row->adjusted = value;
    }
}

static double distance(double a, double b) {
    return fabs(log((a + 1) / (b + 1)));
}

static void list_possible(struct comparison_row *row, unsigned effects) {
    char list[256] = "";
    int used = 0;
    for (enum effect effect = 0; effect < EFFECT_COUNT; effect++)
        if (effects >> effect & 1)
            used += snprintf(list + used, sizeof list - (size_t)used, "%s%s",
                             !used                   ? ""
                             : effects >> effect > 1 ? ", "
                                                     : " or ",
                             effect_title(effect));
    if (used)
        comparison_row_explain(row, "possibly %s", list);
}

// Of the effects that close at least half of the gap, as a ratio, the nearest is called likely.
static void list_attempts(const struct trial *trial, const struct judged_row *judged,
                          unsigned tried) {
    struct comparison_row *row = row_of(trial, judged);
    enum effect nearest = EFFECT_COUNT;
    double half = distance(row->simulated, row->measured.value) / 2, least = half;
    unsigned near = 0;
    for (enum effect effect = 0; effect < EFFECT_COUNT; effect++) {
        if (!(tried >> effect & 1))
            continue;
        double value = adjusted(trial, judged, effect);
        const struct comparison_row *broken =
            agrees_with(trial, judged, effect) ? broken_by(trial, effect, judged->families) : NULL;
        comparison_row_explain(row, "%s%s gives %s%s%s",
                               tried & ((1U << effect) - 1) ? "" : "tried: ", effect_name(effect),
                               text_count((uint64_t)value).text, broken ? " but breaks " : "",
                               broken ? broken->event : "");
        near |= (unsigned)(distance(value, row->measured.value) < half) << effect;
        if (distance(value, row->measured.value) < least) {
            least = distance(value, row->measured.value);
            nearest = effect;
        }
    }
    if (nearest != EFFECT_COUNT)
        comparison_row_explain(row, "likely cause: %s", effect_story(nearest));
    list_possible(row, near & ~(1U << nearest));
}

void explain_suspects(struct comparison_row *row, const struct meaning *meaning) {
    unsigned suspects = meaning->effects;
    if (meaning_counts_hits(meaning)) { // which each effect can move either way
        list_possible(row, suspects);
        return;
    }
    bool fewer = row->measured.value < row->simulated;
    if (!fewer)
        suspects &= ~(1U << EFFECT_HUGE_PAGES | 1U << EFFECT_ZERO_PAGE);
    if (fewer == !!(meaning->flags & MEANING_PREFETCHES))
        suspects &= ~(1U << EFFECT_PREFETCH);
    if (suspects >> EFFECT_PREFETCH & 1)
        comparison_row_explain(row, "likely cause: %s", effect_story(EFFECT_PREFETCH));
    list_possible(row, suspects & ~(1U << EFFECT_PREFETCH));
}

static void list_untried(struct comparison_row *row, const struct meaning *meaning) {
    explain_suspects(row, meaning);
    comparison_row_explain(row, meaning->effects ? "'sim --what-if' would try these"
                                                 : "no known effect moves this count");
}

unsigned explain_rows(const struct judged_rows *rows, const struct profile *profile,
                      const struct what_if *what_if) {
    struct trial trial = {rows, profile, what_if};
    unsigned wanted = 0;
    vector_each (judged, &rows->list) {
        struct comparison_row *row = row_of(&trial, judged);
        unsigned tried = judged->meaning->effects & what_if->tried;
        if (row->verdict == VERDICT_DIVERGES)
            accept_effects(&trial, judged, tried);
        confounders_review_tlb(judged->meaning, row);
        if (row->verdict != VERDICT_DIVERGES)
            continue;
        wanted |= judged->meaning->effects;
        if (tried)
            list_attempts(&trial, judged, tried);
        else
            list_untried(row, judged->meaning);
    }
    return wanted;
}
