#include "compare/totals/explain.h"

#include "compare/totals/confounders.h"
#include "compare/verdict/judge.h"

#include <math.h>
#include <string.h>

double metric_sum(const char *names, const struct profile *profile, const uint64_t *counts) {
    double sum = 0;
    for (double sign = 1; *names;) {
        char name[64];
        int length = (int)strcspn(names, "+-");
        snprintf(name, sizeof name, "%.*s", length, names);
        enum metric metric;
        if (!metric_find(name, &metric) || !profile->has[metric])
            return NAN;
        sum += sign * (double)counts[metric];
        sign = names[length] == '-' ? -1 : 1;
        names += length + (names[length] != '\0');
    }
    return fmax(0, sum); // a split load can miss twice
}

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

static struct comparison_row *row_of(const struct judged_rows *rows,
                                     const struct judged_row *judged) {
    return &rows->comparison->rows.items[judged->index];
}

static bool agrees_with(const struct judged_rows *rows, const struct judged_row *judged,
                        enum effect effect) {
    return judge_against(row_of(rows, judged), judged->adjusted[effect]) == VERDICT_AGREES;
}

// The agreeing row that the effect would break, or NULL.
static const struct comparison_row *broken_by(const struct judged_rows *rows, enum effect effect,
                                              unsigned families) {
    vector_each (other, &rows->list)
        if (other->families & families && row_of(rows, other)->verdict == VERDICT_AGREES &&
            !agrees_with(rows, other, effect))
            return row_of(rows, other);
    return NULL;
}

static void accept_effects(const struct judged_rows *rows, const struct judged_row *judged,
                           unsigned tried) {
    struct comparison_row *row = row_of(rows, judged);
    for (enum effect effect = 0; effect < EFFECT_COUNT; effect++) {
        if (!(tried >> effect & 1) || !agrees_with(rows, judged, effect) ||
            broken_by(rows, effect, judged->families))
            continue;
        double value = judged->adjusted[effect];
        comparison_row_explain(row, "%sconsistent with %s: the model then gives %s",
                               row->effect ? "also " : "", effect_story(effect),
                               comparison_row_numeral(row, value).text);
        if (row->effect)
            continue;
        row->verdict = VERDICT_EXPLAINED;
        row->effect = string_copy(effect_name(effect));
        row->adjusted = value;
    }
}

// From the measurement: a ratio of counts, or a difference of shares.
static double distance(const struct comparison_row *row, double value) {
    return fabs(row->is_share ? value - row->measured.value
                              : log((value + 1) / (row->measured.value + 1)));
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

// Of the effects that close at least half of the gap, the nearest is called likely.
static void list_attempts(const struct judged_rows *rows, const struct judged_row *judged,
                          unsigned tried) {
    struct comparison_row *row = row_of(rows, judged);
    enum effect nearest = EFFECT_COUNT;
    double half = distance(row, row->simulated) / 2, least = half;
    unsigned near = 0;
    for (enum effect effect = 0; effect < EFFECT_COUNT; effect++) {
        if (!(tried >> effect & 1))
            continue;
        double value = judged->adjusted[effect];
        const struct comparison_row *broken =
            agrees_with(rows, judged, effect) ? broken_by(rows, effect, judged->families) : NULL;
        comparison_row_explain(row, "%s%s gives %s%s%s",
                               tried & ((1U << effect) - 1) ? "" : "tried: ", effect_name(effect),
                               comparison_row_numeral(row, value).text,
                               broken ? " but breaks " : "",
                               !broken            ? ""
                               : broken->is_share ? broken->metric
                                                  : broken->event);
        near |= (unsigned)(distance(row, value) < half) << effect;
        if (distance(row, value) < least) {
            least = distance(row, value);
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
    else
        suspects &= ~(1U << EFFECT_L3_SHARE);
    if (fewer == !!(meaning->flags & MEANING_PREFETCHES))
        suspects &= ~(1U << EFFECT_PREFETCH);
    if (suspects >> EFFECT_PREFETCH & 1)
        comparison_row_explain(row, "likely cause: %s", effect_story(EFFECT_PREFETCH));
    list_possible(row, suspects & ~(1U << EFFECT_PREFETCH));
}

static void list_untried(struct comparison_row *row, const struct meaning *meaning) {
    explain_suspects(row, meaning);
    comparison_row_explain(row, meaning->effects ? "--what-if would try these"
                                                 : "no known effect moves this count");
}

unsigned explain_rows(const struct judged_rows *rows) {
    unsigned wanted = 0;
    vector_each (judged, &rows->list) {
        struct comparison_row *row = row_of(rows, judged);
        unsigned tried = judged->meaning->effects;
        for (enum effect effect = 0; effect < EFFECT_COUNT; effect++)
            tried &= ~((unsigned)(isnan(judged->adjusted[effect]) != 0) << effect);
        if (row->verdict == VERDICT_DIVERGES)
            accept_effects(rows, judged, tried);
        confounders_review_tlb(judged->meaning, row);
        if (row->verdict != VERDICT_DIVERGES)
            continue;
        wanted |= judged->meaning->effects;
        if (tried)
            list_attempts(rows, judged, tried);
        else
            list_untried(row, judged->meaning);
    }
    return wanted;
}
