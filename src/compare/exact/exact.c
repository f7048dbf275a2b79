#include "compare/exact/exact.h"

#include "compare/totals/repeatable.h"
#include "compare/verdict/judge.h"

#include <string.h>

static bool is_randomised(const struct exact_checks *checks) {
    return checks->simulation->outcome.notices[TRACE_RANDOMISED];
}

static const struct measured_event *count_of(const struct exact_checks *checks,
                                             const struct target *target) {
    return measurement_find(checks->measurement, target_event(target).name);
}

static bool is_unsettled(const struct exact_checks *checks, const struct target *target) {
    const struct measured_event *event = count_of(checks, target);
    return !event ||
           (measured_event_has_value(event) && event->count.value != (double)target->simulated);
}

// Counts the targets that have not matched yet. The faults of the first run go into `log`.
static bool measure(struct exact_checks *checks, unsigned repeats, struct fault_log *log,
                    bool *logged, struct error *error) {
    struct events events = {0};
    vector_each (target, &checks->targets.list)
        if (is_unsettled(checks, target))
            vector_push(&events.list, target_event(target));
    fault_log_begin(log);
    struct sampling sampling = fault_sampling();
    struct sampling_job job = {.sampling = &sampling, .sink = &log->sink};
    bool wants_faults = checks->simulation->profile->has_page_faults;
    bool done =
        (!events.list.count && !wants_faults) ||
        measurer_count(checks->measurer, &events, repeats, wants_faults ? &job : NULL, error);
    vector_free(&events.list);

    *logged = job.sampled;
    log->lost = job.totals.lost;
    long long in_kernel = job.faults - (long long)job.totals.events;
    log->in_kernel = in_kernel > 0 ? (uint64_t)in_kernel : 0;
    vector_each (target, &checks->targets.list) {
        const struct measured_event *event = count_of(checks, target);
        checks->program_varies |= event && event->count.low < event->count.high;
    }
    return done;
}

bool exact_measure(struct exact_checks *checks, unsigned repeats, struct error *error) {
    if (is_randomised(checks))
        return true;
    checks->targets = targets_choose(checks->simulation);
    return measure(checks, repeats, &checks->faults, &checks->has_faults, error);
}

bool exact_measure_again(struct exact_checks *checks, struct error *error) {
    struct fault_log log;
    bool logged, done = measure(checks, 1, &log, &logged, error);
    checks->program_varies |=
        logged && checks->has_faults && !fault_logs_equal(&log, &checks->faults);
    fault_log_free(&log);
    return done;
}

void exact_note_simulation(struct exact_checks *checks, const struct sim_result *other) {
    const struct sim_result *first = checks->simulation->result;
    checks->program_varies |=
        !faults_equal(first, other) ||
        first->totals.count[METRIC_INSTRUCTIONS] != other->totals.count[METRIC_INSTRUCTIONS];
    vector_each (target, &checks->targets.list)
        checks->program_varies |= target_count_in(target, other) != target->simulated;
}

// The match by address takes the place of the row for the bare total.
static struct comparison_row *row_for_faults(struct comparison *comparison) {
    vector_each (row, &comparison->rows)
        if (row->place == PLACE_TOTAL && row->metric && strcmp(row->metric, "page_faults") == 0) {
            free(row->reason);
            row->reason = NULL;
            return row;
        }
    return comparison_add(comparison, "page-faults:u", EVIDENCE_SOFTWARE, "page_faults");
}

static bool still_diverges(struct comparison_row *row, const char *doubt) {
    if (doubt)
        judge_doubt(row, doubt);
    if (row->verdict == VERDICT_DIVERGES)
        comparison_row_explain(row, "each side repeats itself, so either the program behaves "
                                    "differently when traced or the trace is wrong");
    return row->verdict == VERDICT_DIVERGES;
}

bool exact_judge(const struct exact_checks *checks, const char *doubt,
                 struct comparison *comparison) {
    if (is_randomised(checks))
        comparison_row_explain(comparison_add(comparison, "breakpoints", EVIDENCE_BREAKPOINT, NULL),
                               "addresses differ between runs, as randomisation cannot be turned "
                               "off; in Docker, add '--security-opt seccomp=unconfined'");
    bool diverges = false;
    if (checks->has_faults) {
        struct comparison_row *row = row_for_faults(comparison);
        compare_faults(checks->simulation->result, &checks->faults, row);
        diverges = still_diverges(row, checks->measurement->page_mismatch ?: doubt);
    }
    vector_each (target, &checks->targets.list)
        if (count_of(checks, target))
            diverges |=
                still_diverges(compare_target(target, count_of(checks, target), comparison), doubt);
    return diverges;
}

void exact_free(struct exact_checks *checks) {
    fault_log_free(&checks->faults);
    targets_free(&checks->targets);
}
