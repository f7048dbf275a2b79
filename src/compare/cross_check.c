// The simulated run comes first and is the one that the user sees, since it says where breakpoints
// are worth setting. A divergence is then put to the test before it is reported: the program is
// measured and simulated again, to learn whether it does the same each time and to try the effects.
#include "compare/cross_check.h"

#include "compare/exact/exact.h"
#include "compare/exact/huge_pages.h"
#include "compare/samples/samples.h"
#include "compare/time/time_rows.h"
#include "compare/timed/timed_rows.h"
#include "compare/totals/repeatable.h"
#include "counters/host/host.h"
#include "counters/kernel/interrupt.h"
#include "counters/native/page_sizes.h"

#include <signal.h>
#include <unistd.h>

enum {
    NOISY_REPEATS = 3, // of what is judged, only a PMU's counts and time have any noise
    // A program that tosses a coin gets past this many native runs and further simulations once
    // in 3,000 times.
    CONFIRMING_ROUNDS = 3,
    NATIVE_RUNS_IN_ROUND = 3,
    MOST_REGION_ENTRIES = 50000, // each stops the program twice in every native run
    MODEL_FAULT_PAGE = 4096,
};

struct conductor {
    const struct cross_check_request *request;
    struct cross_check *check;
    struct simulation_request simulation;
    struct replay *replay;
    struct exact_checks exact;
    struct load_places *load_places; // NULL if no loads were timed
    struct simulation second; // the latest of the further ones; its result is NULL if there is none
    // From the latest judgement
    unsigned promising_effects;
    bool count_diverges; // any row but those of timed loads
    bool exact_check_diverges;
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

static bool ran_to_its_end(const struct trace_outcome *outcome) {
    return outcome->complete || (!outcome->interrupted && ending_is_crash(outcome->ending));
}

static bool can_repeat(struct cross_check *check) {
    const struct simulation *simulation = &check->simulation;
    if (check->unmeasured.message[0])
        return false;
    if (!ran_to_its_end(&simulation->outcome))
        return error_set(&check->unmeasured, "the simulated run did not come to its own end");
    if (simulation->result->region_entries > MOST_REGION_ENTRIES)
        return error_set(&check->unmeasured,
                         "the function is entered more than %d times, and each entry would stop "
                         "the program; give --in a function further out",
                         MOST_REGION_ENTRIES);
    return true;
}

// Says of each event why it was not measured.
static void record_unmeasured(const struct measure_plan *plan, const struct error *reason,
                              struct cross_check *check) {
    struct events events = plan_events(plan);
    struct error ignored;
    vector_each (event, &events.list) {
        struct measured_event *record =
            measurement_add(&check->measurement, event->name, event->evidence);
        record->status = perf_check_allowed(&ignored) ? STATUS_NOT_COUNTED : STATUS_NOT_SUPPORTED;
        record->reason = string_copy(reason->message);
    }
    vector_free(&events.list);
}

static void start_measurer(struct conductor *conductor) {
    struct cross_check *check = conductor->check;
    struct measure_options options = {.launch = conductor->simulation.subject.launch,
                                      .replay = conductor->replay,
                                      .region = check->simulation.result->region,
                                      .all_are_repeats = true,
                                      .watches_maps = true,
                                      .ending = check->simulation.outcome.ending,
                                      .progress = conductor->request->progress};
    options.launch.without_rseq = true;
    conductor->exact =
        (struct exact_checks){.simulation = &check->simulation,
                              .measurer = measurer_new(&options, &check->measurement),
                              .measurement = &check->measurement};
}

static void measure(struct conductor *conductor) {
    struct cross_check *check = conductor->check;
    struct measure_plan whole = conductor->request->plan, *plan = &whole;
    plan->by_data = check->simulation.profile->spans.count;
    unsigned exact_repeats = plan->repeats ? plan->repeats : 1;
    plan->needs_clock = conductor->request->simulation.time;
    unsigned repeats =
        !plan->repeats && (perf_has_pmu() || plan->needs_clock) ? NOISY_REPEATS : exact_repeats;
    bool repeatable = can_repeat(check);
    if (!repeatable || !perf_check_allowed(&check->uncounted))
        record_unmeasured(plan, repeatable ? &check->uncounted : &check->unmeasured, check);
    else if (plan_measure(plan, repeats, true, conductor->exact.measurer, &check->measurement,
                          &check->unmeasured))
        exact_measure(&conductor->exact, exact_repeats, &check->unmeasured);
    if (!check->unmeasured.message[0] && plan_times_loads(plan))
        measurer_time_loads(conductor->exact.measurer, exact_repeats, &check->unmeasured);
    struct simulation *simulation = &check->simulation;
    if (check->measurement.runs)
        huge_pages_check(simulation->result, &conductor->exact.faults, &check->measurement);
    profile_add_samples(simulation->profile, &check->measurement, &simulation->naming);
    conductor->load_places =
        load_places_new(simulation->profile, &simulation->naming, &check->measurement);
}

static void add_effects_to_places(struct conductor *conductor, const struct simulation *source) {
    struct cross_check *check = conductor->check;
    for (enum effect effect = 0; conductor->load_places && effect < EFFECT_COUNT; effect++) {
        const struct sim_result *result = what_if_result(&check->what_if, source, effect);
        if (result)
            load_places_add_effect(conductor->load_places, effect, result,
                                   check->simulation.profile, &check->simulation.naming);
    }
}

static const char *find_doubt(const struct conductor *conductor) {
    const struct simulation *simulation = &conductor->check->simulation;
    if (conductor->check->measurement.read_own_maps)
        return "the program reads /proc/self/maps, which is longer when it is traced";
    if (replay_input_was_piecemeal(conductor->replay))
        return "input from a pipe arrives in other pieces in each run; redirect it from a file";
    return conductor->exact.program_varies
               ? not_repeatable
               : repeatable_doubt(simulation->result, simulation->outcome.ending);
}

static void judge_all(struct conductor *conductor) {
    struct cross_check *check = conductor->check;
    struct comparison *comparison = &check->comparison;
    const struct simulation *simulation = &check->simulation;
    struct sides sides = {simulation->profile, &check->what_if, &check->measurement, cpu_host()};
    const char *doubt = find_doubt(conductor);
    comparison_free(comparison);
    conductor->promising_effects = compare_timed_loads(&sides, conductor->load_places, comparison);
    conductor->promising_effects |= compare_totals(&sides, comparison);
    compare_time(&sides, true, comparison);
    compare_samples(&sides, comparison);
    repeatable_review(simulation->profile, conductor->second.result, doubt, comparison);
    conductor->exact_check_diverges = exact_judge(&conductor->exact, doubt, comparison);
    compare_other_breakpoints(simulation->profile, &check->measurement, comparison);
    repeatable_check_endings(&check->measurement, simulation->outcome.ending,
                             simulation->outcome.complete, comparison);
    huge_pages_review(&check->measurement, comparison);
    conductor->count_diverges = false;
    vector_each (row, &comparison->rows)
        conductor->count_diverges |=
            row->verdict == VERDICT_DIVERGES && !comparison_row_is_timed(row);
}

static void forget_second(struct conductor *conductor) {
    if (conductor->second.result)
        simulation_free(&conductor->second);
}

// A model with another L3 than the host's is simply wrong about it.
static void probe_l3(struct conductor *conductor) {
    struct cross_check *check = conductor->check;
    struct machine host;
    host_machine(&host, &(struct host_assumptions){0});
    uint64_t nominal = host.caches[LEVEL_L3].size;
    if (conductor->promising_effects >> EFFECT_L3_SHARE & 1 && !check->what_if.usable_l3 &&
        conductor->simulation.machine.caches[LEVEL_L3].size == nominal)
        check->what_if.usable_l3 = check->measurement.timed.usable_l3 =
            usable_l3(&conductor->load_places->levels, host.caches[LEVEL_L2].size, nominal);
}

static void simulate_again(struct conductor *conductor) {
    struct cross_check *check = conductor->check;
    struct simulation_request *request = &conductor->simulation;
    probe_l3(conductor);
    struct what_if before = check->what_if;
    request->totals_only = true;
    request->time = false;
    request->options.why = request->options.call_stacks = false;
    request->subject.trace.objects = request->subject.trace.calls = false;
    what_if_request(&check->what_if, conductor->promising_effects, request);
    if (!request->other_count && !conductor->count_diverges)
        return;
    struct simulation second;
    bool done = simulate_once(conductor, &second, &check->unmeasured);
    if (done && ran_to_its_end(&second.outcome)) {
        add_effects_to_places(conductor, &second);
        exact_note_simulation(&conductor->exact, second.result);
        forget_second(conductor);
        conductor->second = second;
        return;
    }
    check->what_if = before;
    conductor->exact.program_varies = true;
    if (done && second.outcome.interrupted)
        check->interrupted_by =
            second.outcome.ending.signal ? second.outcome.ending.signal : SIGINT;
    if (done)
        simulation_free(&second);
}

static bool may_test_divergence(struct cross_check *check) {
    if (interrupt_count())
        check->interrupted_by = interrupt_signal();
    return comparison_count(&check->comparison, VERDICT_DIVERGES) && !check->interrupted_by &&
           !check->unmeasured.message[0];
}

// Counters get one more simulation. An exact check that diverges accuses the trace, so it gets
// more.
static void test_divergences(struct conductor *conductor) {
    struct cross_check *check = conductor->check;
    for (int round = 0; may_test_divergence(check) && round < CONFIRMING_ROUNDS; round++) {
        if (round && !conductor->exact_check_diverges)
            return;
        for (int run = 0; run < NATIVE_RUNS_IN_ROUND && conductor->exact_check_diverges &&
                          may_test_divergence(check);
             run++) {
            exact_measure_again(&conductor->exact, &check->unmeasured);
            judge_all(conductor);
        }
        if (may_test_divergence(check)) {
            simulate_again(conductor);
            judge_all(conductor);
        }
    }
}

static struct simulation_request first_simulation(const struct cross_check_request *request,
                                                  struct cross_check *check) {
    struct simulation_request simulation = request->simulation;
    bool small_pages = simulation.machine.page == MODEL_FAULT_PAGE;
    page_sizes_match(&simulation.subject.launch, &simulation.machine);
    simulation.options.page_faults = small_pages && getpagesize() == MODEL_FAULT_PAGE;
    simulation.options.watch_words = simulation.subject.trace.region ? 0 : WATCH_CANDIDATES;
    simulation.options.watch_limit = WATCH_LIMIT;
    if (request->what_if)
        what_if_request(&check->what_if, ALL_EFFECTS, &simulation);
    return simulation;
}

static void measure_and_judge(struct conductor *conductor) {
    start_measurer(conductor);
    measure(conductor);
    add_effects_to_places(conductor, &conductor->check->simulation);
    judge_all(conductor);
    test_divergences(conductor);
    measurer_delete(conductor->exact.measurer);
    load_places_delete(conductor->load_places);
    exact_free(&conductor->exact);
    forget_second(conductor);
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
