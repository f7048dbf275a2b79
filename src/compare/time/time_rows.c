// A counted clock runs on in the kernel, of whose work the estimate has only the faults on new
// pages. The timer samples user mode alone, so it tells the two apart.
#include "compare/time/time_rows.h"

#include "compare/samples/shares.h"
#include "compare/totals/confounders.h"
#include "compare/totals/explain.h"
#include "compare/verdict/judge.h"
#include "counters/measurement/estimate.h"
#include "counters/measurement/event_name.h"
#include "profile/views/view.h"

#include <math.h>
#include <string.h>

enum {
    MOST_FUNCTIONS = 10,
    FEWEST_SAMPLES = 5, // that a listed function has, or should have by its estimate
    SHORTEST_MS = 10,   // starting a process takes about one
    TICKS_OF_REGION = 100,
};

static const char user_metric[] = "time.ns-time.fault_ns";
static const double least_function_share = 0.03, notable_kernel_share = 0.2;
// A tick that falls while the CPU changes mode is taken in user mode. For a program that only makes
// system calls, such ticks were 0.7 to 1.2 times those in the kernel, on a Zen 3 guest.
static const double most_crossing_for_kernel = 2;

struct timer {
    const struct sides *sides;
    const struct sampled_event *event;
    double period;   // in ns
    double ticks;    // in either mode
    double crossing; // the most that system calls can have added to user mode
};

static double fault_time(const struct sides *sides) {
    return (double)sides->profile->totals.of[METRIC_TIME_FAULTS];
}

static double user_time(const struct profile *profile, const uint64_t *counts) {
    return metric_sum(user_metric, profile, counts);
}

// Only chance decides how many ticks fall into a region, as if it were a small part of a long run.
static struct timer timer_of(const struct sides *sides, const struct sampled_event *event) {
    double samples = (double)event->samples, sampled = 0;
    vector_each (stack, &event->stacks)
        sampled += (double)stack->events;
    double period = sampled > 0 && samples > 0 ? sampled / samples
                    : event->frequency         ? 1e9 / (double)event->frequency
                                               : fmax(1, (double)event->period);
    double ticks = sides->measurement->region ? TICKS_OF_REGION * (samples + 1)
                                              : ceil((double)event->events / period);
    return (struct timer){sides, event, period, fmax(ticks, fmax(1, samples)), 0};
}

// What a thread does after its last tick is never sampled.
static struct estimate sampled_time(const struct timer *timer, double samples, size_t rows) {
    struct estimate time =
        estimate_times(estimate_share(fmin(samples, timer->ticks), timer->ticks, rows),
                       timer->ticks * timer->period);
    time.high += timer->period * (double)timer->sides->profile->threads.count;
    return time;
}

static bool is_too_short(const struct comparison_row *row) {
    return row->place == PLACE_TOTAL &&
           fmax(row->simulated, row->measured.value) < SHORTEST_MS * 1e6;
}

static void judge_time(const struct sides *sides, struct comparison_row *row, double have,
                       const char *unit) {
    static const double factors[] = {
        [PLACE_TOTAL] = TIME_FACTOR_OF_TOTAL, [PLACE_FUNCTION] = TIME_FACTOR_OF_FUNCTION};
    row->tolerance = factors[row->place] - 1;
    row->verdict = VERDICT_INCONCLUSIVE;
    if (confounders_region_is_brief(sides->measurement))
        comparison_row_explain(row, "the region lasts under 1 ms an entry, so stopping at it adds "
                                    "to its time; choose a function further out");
    else if (is_too_short(row))
        comparison_row_explain(row, "under %d ms is too short to judge; give the program more work",
                               SHORTEST_MS);
    else
        judge_row(row, have, unit);
}

static bool may_be_crossing(const struct timer *timer, const struct comparison_row *row) {
    double most = comparison_row_limits(row, row->simulated).most;
    return row->measured.low > most && row->measured.value - timer->crossing <= most;
}

static struct comparison_row *add_sampled(const struct timer *timer, char *function,
                                          double estimated, struct estimate measured,
                                          struct comparison *comparison) {
    const struct sampled_event *event = timer->event;
    struct comparison_row *row =
        comparison_add(comparison, event->name, event->evidence, user_metric);
    row->place = function ? PLACE_FUNCTION : PLACE_TOTAL;
    row->name = function;
    row->simulated = estimated;
    row->measured = measured;
    judge_time(timer->sides, row, fmax(1, (double)event->samples), "samples");
    share_doubt_losses(row, event);
    if (may_be_crossing(timer, row))
        judge_doubt(row, "entering and leaving the kernel takes time in user mode too, which the "
                         "estimate leaves out");
    return row;
}

struct function_time {
    const struct view_row *row;
    double estimated, samples;
    double share; // of the side on which that is larger
    bool was_traced;
};

static int by_share(const void *first, const void *second) {
    const struct function_time *a = first, *b = second;
    return (a->share < b->share) - (a->share > b->share);
}

static void add_functions(const struct timer *timer, struct comparison *comparison) {
    const struct profile *profile = timer->sides->profile;
    unsigned quantity = QUANTITY_FIRST_SAMPLED +
                        (unsigned)(timer->event - timer->sides->measurement->sampled.items);
    double all_estimated = user_time(profile, profile->totals.of);
    struct view view;
    view_build(&view, profile, VIEW_FUNCTION, quantity);
    VECTOR(struct function_time) leading = {0};
    vector_each (row, &view.rows) {
        struct counts counts = view_counts(&view, row);
        double estimated = user_time(profile, counts.of), samples = (double)row->weight;
        double share = fmax(estimated / all_estimated, samples / (double)timer->event->samples);
        if (share >= least_function_share &&
            fmax(samples, estimated / timer->period) >= FEWEST_SAMPLES)
            vector_push(&leading, (struct function_time){row, estimated, samples, share,
                                                         counts.of[METRIC_INSTRUCTIONS]});
    }
    vector_sort(&leading, by_share);
    leading.count = leading.count < MOST_FUNCTIONS ? leading.count : MOST_FUNCTIONS;
    vector_each (function, &leading) {
        struct comparison_row *row =
            add_sampled(timer, view_label(&view, function->row).name, function->estimated,
                        sampled_time(timer, function->samples, leading.count), comparison);
        if (!function->was_traced)
            judge_doubt(row, "the traced run had no code of this name");
    }
    vector_free(&leading);
    view_free(&view);
}

static void add_missing_timer(const struct sides *sides, struct comparison *comparison) {
    struct comparison_row *row =
        comparison_add(comparison, "cpu-clock:u", EVIDENCE_SOFTWARE, user_metric);
    row->simulated = user_time(sides->profile, sides->profile->totals.of);
    comparison_row_explain(row, "the timer was not sampled, so no function's time is checked");
}

static void describe_kernel(const struct sides *sides, struct estimate kernel,
                            struct comparison_row *row) {
    comparison_row_explain(row,
                           "%s to %s of it was in the kernel, for which the estimate has %s of "
                           "faults on new pages, and no system calls, exec or faults in files",
                           comparison_row_numeral(row, kernel.low).text,
                           comparison_row_numeral(row, kernel.high).text,
                           comparison_row_numeral(row, fault_time(sides)).text);
}

static struct estimate kernel_time(const struct comparison_row *total, struct estimate user) {
    double all = total->measured.value;
    return (struct estimate){fmax(0, all - user.value), fmax(0, all - user.high),
                             fmax(0, all - user.low)};
}

// The effect puts the kernel's measured time in the place of the estimate for faults. It would
// then make almost any total agree, so it is not allowed to hide a wrong estimate of user mode.
static void review_kernel(const struct timer *timer, const struct comparison_row *user,
                          struct comparison_row *total) {
    const struct sides *sides = timer->sides;
    struct estimate kernel = kernel_time(total, user->measured);
    double faults = fault_time(sides), measured = total->measured.value;
    bool user_is_doubted = !is_too_short(user) && may_be_crossing(timer, user);
    bool could_cover =
        user_is_doubted || judge_against(total, user->simulated + kernel.high) != VERDICT_DIVERGES;
    if (total->verdict == VERDICT_DIVERGES && measured > total->simulated &&
        user->verdict != VERDICT_DIVERGES && could_cover) {
        describe_kernel(sides, kernel, total);
        if (user_is_doubted ||
            judge_against(total, user->simulated + kernel.low) != VERDICT_AGREES) {
            judge_withhold(total, "that could cover the gap");
            return;
        }
        total->verdict = VERDICT_EXPLAINED;
        total->effect = string_copy("kernel-time");
        total->adjusted = user->simulated + kernel.value;
        comparison_row_explain(total, "with the kernel's measured time, the model gives %s",
                               comparison_row_numeral(total, total->adjusted).text);
    } else if (!is_too_short(total) && !confounders_region_is_brief(sides->measurement) &&
               fmax(kernel.low - faults, faults - kernel.high) >
                   notable_kernel_share * fmax(measured, total->simulated)) {
        describe_kernel(sides, kernel, total);
    }
}

static void name_suspects(const struct sides *sides, struct comparison_row *row) {
    if (row->verdict != VERDICT_DIVERGES)
        return;
    comparison_row_explain(row, "the simulated machine may be unlike the measured one, "
                                "which 'cachecheck calibrate' can describe");
    if (sides->profile->threads.count > 1)
        comparison_row_explain(row, "threads can also slow each other, or spin for another time "
                                    "when they are traced");
}

// The index of the row that it judges.
static size_t judge_total(const struct sides *sides, struct comparison *comparison) {
    struct comparison_row *row = NULL;
    vector_each (each, &comparison->rows)
        if (each->place == PLACE_TOTAL && event_name_is_clock(each->event) &&
            (!row || (row->verdict == VERDICT_UNAVAILABLE && each->verdict != VERDICT_UNAVAILABLE)))
            row = each;
    if (!row) {
        row = comparison_add(comparison, "task-clock", EVIDENCE_SOFTWARE, NULL);
        comparison_row_explain(row, "the CPU time was not counted; count task-clock");
    }
    row->metric = string_copy(metric_name(METRIC_TIME));
    row->simulated = (double)sides->profile->totals.of[METRIC_TIME];
    const struct measured_event *event = measurement_find(sides->measurement, row->event);
    if (row->verdict != VERDICT_UNAVAILABLE)
        judge_time(sides, row, event && event->runs ? event->runs : 1, "runs");
    return (size_t)(row - comparison->rows.items);
}

void compare_time(const struct sides *sides, bool by_function, struct comparison *comparison) {
    const struct profile *profile = sides->profile;
    if (!profile->has[METRIC_TIME])
        return;
    size_t index = judge_total(sides, comparison);
    struct comparison_row *total = &comparison->rows.items[index];
    const struct sampled_event *event = sides_timer(sides);
    if (!event) {
        if (total->measured.value > total->simulated)
            judge_doubt(total,
                        "it includes the kernel's time, which the estimate mostly leaves "
                        "out; samples of the timer, as from 'count -F 999', would settle it");
        name_suspects(sides, total);
        add_missing_timer(sides, comparison);
        return;
    }
    struct timer timer = timer_of(sides, event);
    struct estimate in_user_mode = sampled_time(&timer, (double)event->samples, 1);
    timer.crossing = most_crossing_for_kernel *
                     fmax(0, kernel_time(total, in_user_mode).low - fault_time(sides));
    const struct comparison_row *user =
        add_sampled(&timer, NULL, user_time(profile, profile->totals.of), in_user_mode, comparison);
    total = &comparison->rows.items[index];
    if (total->verdict != VERDICT_UNAVAILABLE)
        review_kernel(&timer, user, total);
    name_suspects(sides, total);
    if (by_function)
        add_functions(&timer, comparison);
}
