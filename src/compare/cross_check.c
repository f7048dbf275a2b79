// The simulated run comes first and is the one that the user sees, since it says where breakpoints
// are worth setting. A divergence is then put to the test before it is reported: the program is
// measured and simulated again, to learn whether it does the same each time and to try the effects.
#include "compare/cross_check.h"

#include "compare/breakpoints.h"
#include "compare/faults.h"
#include "compare/judge.h"
#include "compare/repeatable.h"
#include "compare/samples.h"
#include "counters/interrupt.h"

#include <string.h>
#include <unistd.h>

enum {
    DEFAULT_REPEATS = 3,
    CONFIRMING_REPEATS = 4,
    MOST_REGION_ENTRIES = 50000, // each stops the program twice in every native run
    MODEL_FAULT_PAGE = 4096,
};

struct conductor {
    const struct cross_check_request *request;
    struct cross_check *check;
    struct simulation_request simulation;
    struct replay *replay;
    struct measurer *measurer;
    struct targets targets;
    struct fault_log faults;
    struct passenger fault_sampler;
    struct simulation second; // its result is NULL unless there was one
};

static bool simulate_once(struct conductor *conductor, struct simulation *simulation,
                          struct error *error) {
    struct simulation_request *request = &conductor->simulation;
    if (!(request->subject.launch.stdio = replay_begin(conductor->replay, error)))
        return false;
    conductor->check->traced_runs++;
    bool done = simulate(request, simulation, error);
    replay_end(conductor->replay, &conductor->check->unmeasured);
    if (done && request->other_count)
        what_if_collect(&conductor->check->what_if, simulation);
    return done;
}

static bool is_randomised(const struct cross_check *check) {
    return check->simulation.outcome.notices[TRACE_RANDOMISED];
}

static bool count_breakpoints(struct conductor *conductor, bool only_mismatched, unsigned repeats,
                              struct passenger *passenger) {
    struct events events = {0};
    vector_each (target, &conductor->targets.list) {
        struct event event = target_event(target);
        const struct measured_event *seen =
            measurement_find(&conductor->check->measurement, event.name);
        if (!only_mismatched ||
            (seen && measured_event_has_value(seen) && seen->count.low == seen->count.high &&
             seen->count.value != (double)target->simulated))
            vector_push(&events.list, event);
    }
    bool done = (!events.list.count && !passenger) ||
                measurer_count(conductor->measurer, &events, repeats, passenger,
                               &conductor->check->unmeasured);
    vector_free(&events.list);
    return done;
}

// An exact count that matches needs no repeat. One that does not is repeated to see if it varies.
static bool measure_exactly(struct conductor *conductor) {
    const struct cross_check *check = conductor->check;
    if (is_randomised(check))
        return true;
    conductor->targets = targets_choose(&check->simulation);
    struct sampling sampling = fault_sampling();
    conductor->fault_sampler =
        (struct passenger){.sampling = &sampling, .sink = &conductor->faults.sink};
    unsigned repeats = conductor->request->plan.repeats;
    bool done = count_breakpoints(
        conductor, false, repeats ? repeats : 1,
        check->simulation.profile->has_page_faults ? &conductor->fault_sampler : NULL);
    conductor->fault_sampler.sampling = NULL;
    return done && (check->measurement.endings_differ ||
                    count_breakpoints(conductor, true, CONFIRMING_REPEATS, NULL));
}

static bool can_measure(struct cross_check *check) {
    const struct simulation *simulation = &check->simulation;
    if (check->unmeasured.message[0])
        return false;
    if (simulation->outcome.interrupted || !simulation->outcome.complete)
        return error_set(&check->unmeasured, "the simulated run did not come to its own end");
    if (simulation->result->region_entries > MOST_REGION_ENTRIES)
        return error_set(&check->unmeasured,
                         "the function is entered more than %d times, and each entry would stop "
                         "the program; give --in a function further out",
                         MOST_REGION_ENTRIES);
    return perf_check_allowed(&check->unmeasured);
}

// Says of each event why it was not measured.
static void record_unmeasured(const struct measure_plan *plan, struct cross_check *check) {
    struct events events = plan_events(plan);
    struct error ignored;
    vector_each (event, &events.list) {
        struct measured_event *record =
            measurement_add(&check->measurement, event->name, event->evidence);
        record->status = perf_check_allowed(&ignored) ? STATUS_NOT_COUNTED : STATUS_NOT_SUPPORTED;
        record->reason = string_copy(check->unmeasured.message);
    }
    vector_free(&events.list);
}

static void measure(struct conductor *conductor) {
    const struct cross_check_request *request = conductor->request;
    struct cross_check *check = conductor->check;
    struct measure_options options = {.launch = conductor->simulation.subject.launch,
                                      .replay = conductor->replay,
                                      .region = check->simulation.result->region,
                                      .all_are_repeats = true,
                                      .ending = check->simulation.outcome.ending,
                                      .progress = request->progress};
    conductor->measurer = measurer_new(&options, &check->measurement);
    if (!can_measure(check))
        record_unmeasured(&request->plan, check);
    else if (plan_measure(&request->plan,
                          request->plan.repeats ? request->plan.repeats : DEFAULT_REPEATS, true,
                          conductor->measurer, &check->measurement, &check->unmeasured))
        measure_exactly(conductor);
    check->interrupted_by = check->measurement.interrupted ? interrupt_signal() : 0;
    measurer_delete(conductor->measurer);
    profile_add_samples(check->simulation.profile, &check->measurement, &check->simulation.naming);
}

static void judge_targets(const struct conductor *conductor, const char *doubt) {
    struct cross_check *check = conductor->check;
    if (is_randomised(check))
        comparison_row_explain(
            comparison_add(&check->comparison, "breakpoints", EVIDENCE_BREAKPOINT, NULL),
            "addresses differ between runs, as randomisation cannot be turned "
            "off; in Docker, add '--security-opt seccomp=unconfined'");
    vector_each (target, &conductor->targets.list) {
        const struct measured_event *event =
            measurement_find(&check->measurement, target_event(target).name);
        if (!event)
            continue;
        struct comparison_row *row = compare_target(target, event, &check->comparison);
        if (doubt)
            judge_doubt(row, doubt);
        if (conductor->second.result &&
            target_count_in(target, conductor->second.result) != target->simulated)
            judge_doubt(row, not_repeatable);
        if (row->verdict == VERDICT_DIVERGES)
            comparison_row_explain(row, "each side repeats itself, so either the program behaves "
                                        "differently when traced or the trace is wrong");
    }
}

// The match by address takes the place of the row for the bare total.
static void judge_faults(const struct conductor *conductor, const char *doubt) {
    struct cross_check *check = conductor->check;
    const char *name = "page-faults:u";
    struct comparison_row *row = NULL;
    vector_each (total, &check->comparison.rows)
        row = strcmp(total->event, name) == 0 && total->place == PLACE_TOTAL ? total : row;
    if (!row)
        row = comparison_add(&check->comparison, name, EVIDENCE_SOFTWARE, "page_faults");
    free(row->reason);
    row->reason = NULL;
    compare_faults(check->simulation.result, &conductor->faults,
                   conductor->fault_sampler.totals.lost, row);
    if (doubt)
        judge_doubt(row, doubt);
    if (conductor->second.result &&
        !faults_equal(check->simulation.result, conductor->second.result))
        judge_doubt(row, not_repeatable);
}

// Gives the effects that might explain what diverges.
static unsigned judge_all(const struct conductor *conductor) {
    struct cross_check *check = conductor->check;
    const struct simulation *simulation = &check->simulation;
    struct sides sides = {simulation->profile, &check->what_if, &check->measurement, cpu_host()};
    const char *doubt = repeatable_doubt(simulation->result);
    comparison_free(&check->comparison);
    unsigned effects = compare_totals(&sides, &check->comparison);
    compare_samples(&sides, &check->comparison);
    repeatable_review(simulation->profile, conductor->second.result, doubt, &check->comparison);
    if (conductor->fault_sampler.sampled)
        judge_faults(conductor, doubt);
    judge_targets(conductor, doubt);
    compare_other_breakpoints(simulation->profile, &check->measurement, &check->comparison);
    compare_endings(&sides, simulation->outcome.ending, simulation->outcome.complete,
                    &check->comparison);
    return effects;
}

static void simulate_again(struct conductor *conductor, unsigned effects) {
    struct cross_check *check = conductor->check;
    struct what_if before = check->what_if;
    conductor->simulation.other_count = 0;
    conductor->simulation.options.why = conductor->simulation.options.call_stacks = false;
    conductor->simulation.subject.trace.objects = conductor->simulation.subject.trace.calls = false;
    conductor->simulation.all_lines = false;
    if (!before.tried)
        what_if_request(&check->what_if, effects, &conductor->simulation);
    struct simulation second;
    bool done = simulate_once(conductor, &second, &check->unmeasured);
    if (done && second.outcome.complete) {
        conductor->second = second;
        return;
    }
    check->what_if = before;
    if (done)
        simulation_free(&second);
}

static struct simulation_request first_simulation(const struct cross_check_request *request,
                                                  struct cross_check *check) {
    struct simulation_request simulation = request->simulation;
    bool small_pages = simulation.machine.page == MODEL_FAULT_PAGE;
    simulation.subject.launch.small_pages = small_pages;
    simulation.options.page_faults = small_pages && getpagesize() == MODEL_FAULT_PAGE;
    simulation.options.watch_words = simulation.subject.trace.region ? 0 : WATCH_CANDIDATES;
    simulation.options.watch_limit = WATCH_LIMIT;
    if (request->what_if)
        what_if_request(&check->what_if, ALL_EFFECTS, &simulation);
    return simulation;
}

static void measure_and_judge(struct conductor *conductor) {
    struct cross_check *check = conductor->check;
    fault_log_begin(&conductor->faults);
    conductor->simulation.subject.launch.without_rseq = true;
    measure(conductor);
    conductor->simulation.subject.launch.without_rseq = false;
    unsigned effects = judge_all(conductor);
    if (comparison_count(&check->comparison, VERDICT_DIVERGES) && !check->interrupted_by) {
        simulate_again(conductor, effects);
        judge_all(conductor);
    }
    if (conductor->second.result)
        simulation_free(&conductor->second);
    fault_log_free(&conductor->faults);
    targets_free(&conductor->targets);
}

bool cross_check(const struct cross_check_request *request, struct cross_check *check,
                 struct error *error) {
    *check = (struct cross_check){0};
    struct conductor conductor = {.request = request,
                                  .check = check,
                                  .simulation = first_simulation(request, check),
                                  .replay = replay_new(request->simulation.subject.launch.stdio)};
    bool simulated = simulate_once(&conductor, &check->simulation, error);
    if (simulated)
        measure_and_judge(&conductor);
    replay_delete(conductor.replay);
    return simulated;
}

void cross_check_free(struct cross_check *check) {
    simulation_free(&check->simulation);
    measurement_free(&check->measurement);
    comparison_free(&check->comparison);
}
