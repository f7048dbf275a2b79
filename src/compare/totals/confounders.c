#include "compare/totals/confounders.h"

#include "base/text.h"
#include "compare/totals/instruction_mix.h"
#include "compare/verdict/judge.h"
#include "counters/measurement/event_name.h"

#include <math.h>
#include <string.h>

enum {
    TOO_FEW_EVENTS = 100,
    MOST_LOADS_OF_A_LINE = 64, // while it is on its way: one for each byte

    // The most that the kernel is taken to add for a page that it hands out
    CACHE_EVENTS_OF_A_FAULT = 128, // the 64 lines that it clears, and as many of its own
    TLB_EVENTS_OF_A_FAULT = 16,
    INSTRUCTIONS_OF_A_FAULT = 4096,
};

static const double least_seconds_in_region = 1e-3;

static double excess_of(const struct comparison_row *row) {
    return row->measured.value - row->simulated;
}

// Whether something of this size could bring the row within its tolerance.
static bool could_close_gap(const struct comparison_row *row, double amount) {
    return amount > 0 && fabs(excess_of(row)) <= amount + row->simulated * row->tolerance;
}

static bool moved_in_bulk(const struct comparison_row *row, const uint64_t *totals) {
    uint64_t elements = (strstr(row->metric, "loads") ? totals[METRIC_REP_LOADS] : 0) +
                        (strstr(row->metric, "stores") ? totals[METRIC_REP_STORES] : 0);
    return (double)elements > row->simulated * row->tolerance;
}

static double measured_faults(const struct measurement *measurement) {
    double faults = 0;
    vector_each (event, &measurement->events)
        if (measured_event_has_value(event) &&
            strcasecmp(event_name_split(event->name).base, "page-faults") == 0)
            faults = fmax(faults, event->count.high);
    return faults;
}

// One for each fault, for each tick of a 1000 Hz clock, and a few for each stop at a region's edge.
static double interrupts_at_most(const struct measurement *measurement) {
    double most =
        TOO_FEW_EVENTS + 4 * (double)measurement->region_entries + measured_faults(measurement);
    vector_each (event, &measurement->events)
        if (measured_event_has_value(event) && event_name_is_clock(event->name))
            most += event->count.high / 1e6;
    return most;
}

static void doubt_by_amount(struct comparison_row *row, double amount, const char *before,
                            const char *after) {
    if (!could_close_gap(row, amount))
        return;
    char *reason = string_format("%s %s %s", before, text_count((uint64_t)amount).text, after);
    judge_doubt(row, reason);
    free(reason);
}

static void review_counting_by_instruction(const struct profile *profile,
                                           struct comparison_row *row) {
    enum metric kind = strstr(row->metric, "loads") ? METRIC_LOADS : METRIC_STORES;
    if (excess_of(row) < 0)
        doubt_by_amount(row, instruction_mix_extra_accesses(profile, kind),
                        "an instruction such as a gather counts once, which leaves out",
                        "of the model's accesses");
    else
        doubt_by_amount(row, instruction_mix_possible_prefetches(profile), "the program ran up to",
                        "software prefetches, which the CPU may count and the model does not");
}

// The model's first touches count too, since a huge page is one fault and as much to clear as 512.
static void review_kernel_work(const struct sides *sides, const struct meaning *meaning,
                               struct comparison_row *row) {
    double pages = fmax(measured_faults(sides->measurement), (double)sides->profile->page_faults);
    double each = !meaning->effects || strstr(row->metric, "loads") ? INSTRUCTIONS_OF_A_FAULT
                  : strstr(row->metric, "tlb")                      ? TLB_EVENTS_OF_A_FAULT
                                                                    : CACHE_EVENTS_OF_A_FAULT;
    if (could_close_gap(row, pages * each)) {
        row->verdict = VERDICT_INCONCLUSIVE;
        comparison_row_explain(row,
                               "it includes the kernel's clearing and mapping of %s fresh pages, "
                               "which is not traced; count with ':u'",
                               text_count((uint64_t)pages).text);
    } else {
        comparison_row_explain(row, "it may include the kernel's work, such as system calls and "
                                    "clearing pages; count with ':u'");
    }
}

static void review_shortfall(const struct profile *profile, const struct meaning *meaning,
                             struct comparison_row *row) {
    double fills = (double)profile->totals.of[METRIC_CACHE(LEVEL_L1D, CACHE_MISSES)];
    if (row->measured.high == 0)
        judge_doubt(row,
                    "a count of 0 is also what a CPU or hypervisor gives that lacks the event");
    if (meaning->flags & MEANING_PARTIAL)
        judge_doubt(row, "that is only a part of the metric, so it may be lower");
    if (meaning->flags & MEANING_FILL_BUFFER && could_close_gap(row, fills * MOST_LOADS_OF_A_LINE))
        judge_doubt(row, "a load whose line is still on its way counts as mem_load_retired.fb_hit "
                         "instead, and the model calls it a hit");
}

bool confounders_region_is_brief(const struct measurement *measurement) {
    return measurement->region && measurement->region_seconds <
                                      least_seconds_in_region * (double)measurement->region_entries;
}

void confounders_review_total(const struct sides *sides, const struct meaning *meaning,
                              struct comparison_row *row) {
    const struct measurement *measurement = sides->measurement;
    double excess = excess_of(row);
    if (meaning->flags & MEANING_BULK && moved_in_bulk(row, sides->profile->totals.of))
        judge_withhold(row, "hardware moves the elements of rep instructions in bulk, and they are "
                            "more than the tolerance");
    if (meaning->effects && confounders_region_is_brief(measurement))
        judge_withhold(row, "the region lasts under 1 ms an entry, so stopping at it disturbs the "
                            "caches; choose a function further out");
    if (fmax(row->measured.value, row->simulated) < TOO_FEW_EVENTS)
        judge_doubt(row, "there are too few events; a longer run would settle it");
    if (excess < 0)
        review_shortfall(sides->profile, meaning, row);
    if (meaning->flags & MEANING_INTERRUPTS && excess > 0 &&
        excess <= interrupts_at_most(measurement))
        judge_doubt(row, "each interrupt and page fault adds one; a longer run would settle it");
    if (row->verdict == VERDICT_DIVERGES && excess > 0 && !event_name_split(row->event).user)
        review_kernel_work(sides, meaning, row);
    if (row->verdict == VERDICT_DIVERGES && meaning->flags & MEANING_BY_INSTRUCTION)
        review_counting_by_instruction(sides->profile, row);
}

void confounders_review_tlb(const struct meaning *meaning, struct comparison_row *row) {
    if (meaning->flags & MEANING_COALESCED && excess_of(row) < 0)
        judge_doubt(row, "Zen can coalesce neighbouring pages into one TLB entry, and the model "
                         "does not, so it may be lower");
}
