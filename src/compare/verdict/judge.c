#include "compare/verdict/judge.h"

#include "base/text.h"

#include <math.h>
#include <string.h>

static enum verdict judge_within(struct tolerated limits, struct estimate measured) {
    double least = limits.least, most = limits.most;
    if (measured.low >= least && measured.high <= most)
        return VERDICT_AGREES;
    if (measured.high < least || measured.low > most)
        return VERDICT_DIVERGES;
    return VERDICT_INCONCLUSIVE;
}

enum verdict judge(double simulated, struct estimate measured, double tolerance) {
    return judge_against(&(struct comparison_row){.measured = measured, .tolerance = tolerance},
                         simulated);
}

enum verdict judge_against(const struct comparison_row *row, double simulated) {
    return judge_within(comparison_row_limits(row, simulated), row->measured);
}

// An interval shrinks with the root of the effort, and must come to clear the nearer limit.
static double effort_needed(const struct comparison_row *row, double have) {
    struct tolerated limits = comparison_row_limits(row, row->simulated);
    double room =
        fmin(fabs(row->measured.value - limits.least), fabs(row->measured.value - limits.most));
    double reach = (row->measured.high - row->measured.low) / 2;
    double needed = fmax(have + 1, have * pow(reach / room, 2));
    double rounding = pow(10, fmax(0, floor(log10(needed)) - 1));
    return ceil(needed / rounding) * rounding;
}

void judge_row(struct comparison_row *row, double have, const char *unit) {
    row->verdict = judge_against(row, row->simulated);
    if (row->verdict != VERDICT_INCONCLUSIVE)
        return;
    double needed = effort_needed(row, have);
    if (needed < (comparison_row_is_timed(row) ? MOST_TIMED_SAMPLES : 1e9))
        comparison_row_explain(row, "the interval is too wide; about %s %s would settle it",
                               text_count((uint64_t)needed).text, unit);
    else
        comparison_row_explain(row,
                               "it lies on the edge of the tolerance, where no number of %.*s "
                               "would settle it",
                               (int)strcspn(unit, ","), unit);
}

void judge_withhold(struct comparison_row *row, const char *reason) {
    if (row->verdict == VERDICT_MEASURED_ONLY || row->verdict == VERDICT_UNAVAILABLE)
        return;
    row->verdict = VERDICT_INCONCLUSIVE;
    comparison_row_explain(row, "%s", reason);
}

void judge_doubt(struct comparison_row *row, const char *reason) {
    if (row->verdict == VERDICT_DIVERGES)
        judge_withhold(row, reason);
}
