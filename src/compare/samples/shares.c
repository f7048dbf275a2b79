#include "compare/samples/shares.h"

#include "compare/totals/explain.h"
#include "compare/verdict/judge.h"
#include "counters/measurement/estimate.h"

#include <math.h>

enum {
    WITHOUT_SKID = 2, // the precision
};

// Below this share of all events, a place gets no row, and a gap may be stray samples.
static const double negligible = 0.01;

static double events_in(const struct shares *shares, double samples) {
    return samples / (double)shares->event->samples * (double)shares->event->events;
}

static double largest_side(const struct shares *shares, const struct share *share) {
    return fmax(share->simulated, events_in(shares, share->traced));
}

static int by_size(const void *first, const void *second, void *shares) {
    double size_a = largest_side(shares, first), size_b = largest_side(shares, second);
    return (size_a < size_b) - (size_a > size_b);
}

static int by_gap(const void *first, const void *second) {
    const struct comparison_row *a = first, *b = second;
    double gap_a = fabs(a->measured.value - a->simulated);
    double gap_b = fabs(b->measured.value - b->simulated);
    return (gap_a < gap_b) - (gap_a > gap_b);
}

static struct estimate estimate_events(const struct shares *shares, double samples, size_t rows) {
    double all = (double)shares->event->samples, events = (double)shares->event->events;
    struct estimate share = estimate_share(fmin(samples, all), all, rows);
    return (struct estimate){share.value * events, share.low * events, share.high * events};
}

void share_allow_for_unplaced(struct comparison_row *row, double unplaced, double high) {
    row->measured.high = fmax(row->measured.high, high);
    if (unplaced > 0 && judge_against(row, row->simulated) != row->verdict) {
        row->verdict = VERDICT_INCONCLUSIVE;
        comparison_row_explain(row, "%.0f more samples of its instructions have no known object",
                               unplaced);
    }
}

void share_doubt_losses(struct comparison_row *row, const struct sampled_event *event) {
    if (event->throttled || (double)event->lost > negligible * (double)event->samples)
        judge_doubt(row, "samples were lost or throttled; give -c a longer period");
}

static void add_row(const struct shares *shares, const struct share *share, size_t rows,
                    struct comparison *comparison) {
    const struct sampled_event *event = shares->event;
    struct comparison_row *row =
        comparison_add(comparison, event->name, event->evidence, shares->metric);
    row->place = shares->place;
    row->name = string_copy(share->name);
    row->simulated = share->simulated;
    row->tolerance = shares->tolerance;
    row->measured = estimate_events(shares, share->traced, rows);
    judge_row(row, (double)event->samples, "samples");
    struct estimate untraced = estimate_events(shares, share->samples, rows);
    if (row->verdict != VERDICT_DIVERGES &&
        judge(row->simulated, untraced, row->tolerance) == VERDICT_DIVERGES) {
        comparison_row_explain(row,
                               "consistent with skid: %.0f samples fell here, and %.0f once "
                               "traced back to their loads",
                               share->samples, share->traced);
        row->effect = string_copy("skid");
        if (row->verdict == VERDICT_AGREES) {
            row->verdict = VERDICT_EXPLAINED;
            row->adjusted = row->simulated * share->samples / share->traced;
            row->measured = untraced;
        }
    }
    if (share->unplaced > 0)
        share_allow_for_unplaced(
            row, share->unplaced,
            estimate_events(shares, share->traced + share->unplaced, rows).high);
    if (event->precision < WITHOUT_SKID &&
        fabs(row->measured.value - row->simulated) < negligible * (double)event->events)
        judge_doubt(row, "a gap this small may be skid");
    share_doubt_losses(row, event);
    if (row->verdict == VERDICT_DIVERGES && shares->meaning)
        explain_suspects(row, shares->meaning);
}

void compare_shares(struct shares *shares, size_t most, struct comparison *comparison) {
    if (!shares->list.count || !shares->event->samples)
        return;
    qsort_r(shares->list.items, shares->list.count, sizeof(struct share), by_size, shares);
    double simulated = 0;
    vector_each (share, &shares->list)
        simulated += share->simulated;
    double least = negligible * fmax(simulated, (double)shares->event->events);
    size_t rows = 0, first = comparison->rows.count;
    while (rows < most && rows < shares->list.count &&
           largest_side(shares, &shares->list.items[rows]) >= least)
        rows++;
    for (size_t i = 0; i < rows; i++)
        add_row(shares, &shares->list.items[i], rows * (1 + shares->other_lists), comparison);
    if (rows)
        qsort(comparison->rows.items + first, rows, sizeof(struct comparison_row), by_gap);
}
