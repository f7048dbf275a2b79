#include "counters/plan.h"

#include "counters/events/load_sampling.h"
#include "counters/events/meanings.h"
#include "counters/measurement/event_name.h"

#include <math.h>
#include <string.h>

enum {
    TIMER_FREQUENCY = 999, // not in step with things that happen every millisecond
    WANTED_SAMPLES = 20000,
    SHORTEST_PERIOD = 1000,
    MOST_SAMPLES_A_SECOND = 10000,
    WANTED_OPERATIONS = 200000,       // few of which are loads that miss
    OPERATIONS_A_SECOND = 2000000000, // if the instructions were not counted
    SLOW_LOADS_A_SECOND = 10000000,   // Intel follows one load at a time, for up to 100 ns
};

static bool has_clock(const struct events *events) {
    vector_each (event, &events->list)
        if (event_name_is_clock(event->name))
            return true;
    return false;
}

struct events plan_events(const struct measure_plan *plan) {
    struct events events = {0};
    vector_each (event, &plan->events.list)
        if (event->evidence != EVIDENCE_TIMING && !load_mechanism_of(&event->attr))
            vector_push(&events.list, *event);
    if (!plan->events.list.count)
        events_add_flagged(&events, cpu_host(), MEANING_DEFAULT);
    if (plan->needs_clock && !has_clock(&events))
        vector_push(&events.list, event_known("task-clock", cpu_unknown()));
    return events;
}

bool plan_names_timed_loads(const struct measure_plan *plan) {
    vector_each (event, &plan->events.list)
        if (event->evidence == EVIDENCE_TIMING)
            return true;
    return false;
}

// A prime period cannot fall in step with a loop.
static uint64_t next_prime(uint64_t number) {
    for (uint64_t divisor = 2; divisor * divisor <= number; divisor++)
        if (number % divisor == 0) {
            number++;
            divisor = 1;
        }
    return number;
}

static double count_or(const struct measured_event *total, double otherwise) {
    return total && measured_event_has_value(total) ? total->count.value : otherwise;
}

static uint64_t period_giving(double samples, double events, double seconds) {
    samples = fmin(samples, fmax(1, MOST_SAMPLES_A_SECOND * seconds));
    return next_prime((uint64_t)fmax(SHORTEST_PERIOD, events / samples));
}

static uint64_t period_for(const struct event *event, const struct measurement *measurement) {
    double seconds = measurement->seconds.value;
    // Intel's precise events for L1 misses are not counted, and the fills are their upper bound.
    const struct measured_event *fills = measurement_of_metric(measurement, "l1d.misses");
    if (load_mechanism_of(&event->attr) == MECHANISM_IBS)
        return period_giving(WANTED_OPERATIONS,
                             count_or(measurement_of_metric(measurement, "instructions"),
                                      OPERATIONS_A_SECOND * seconds),
                             seconds);
    if (load_mechanism_of(&event->attr) == MECHANISM_LATENCY)
        return period_giving(WANTED_SAMPLES,
                             fmin(count_or(fills, NAN), SLOW_LOADS_A_SECOND * seconds), seconds);
    const struct measured_event *total = measurement_find(measurement, event->name);
    if (!total && meaning_find(event_name_split(event->name).base, cpu_host()->family))
        total = fills;
    return period_giving(WANTED_SAMPLES, count_or(total, 0), seconds);
}

static bool counts_misses(const struct event *event) {
    const struct meaning *meaning =
        meaning_find(event_name_split(event->name).base, cpu_host()->family);
    return meaning && meaning->metric && strstr(meaning->metric, "misses") &&
           !meaning_counts_hits(meaning);
}

// What Intel's precise samples hold in place of an address is undefined for other events.
static bool keeps_accesses(const struct measure_plan *plan, const struct event *event) {
    if (event->evidence == EVIDENCE_SOFTWARE) // page faults have addresses, and may be very many
        return plan->by_data;
    return event->evidence == EVIDENCE_PMU &&
           (counts_misses(event) || load_mechanism_of(&event->attr));
}

static struct sampling sampling_for(const struct measure_plan *plan, struct event event,
                                    const struct measurement *measurement) {
    struct sampling sampling = {event, plan->frequency, plan->period, plan->call_graph,
                                .keeps_accesses = keeps_accesses(plan, &event)};
    if (!sampling.event.attr.precise_ip)
        sampling.event.attr.precise_ip = MOST_PRECISE;
    if (!sampling.frequency && !sampling.period && event.evidence == EVIDENCE_PMU)
        sampling.period = period_for(&event, measurement);
    else if (!sampling.period && !sampling.frequency)
        sampling.frequency = TIMER_FREQUENCY;
    if (load_mechanism_of(&event.attr) == MECHANISM_IBS)
        sampling.period += -sampling.period % IBS_PERIOD_STEP;
    return sampling;
}

static bool asks_for_samples(const struct measure_plan *plan) {
    return plan->frequency || plan->period || plan->call_graph;
}

static struct events events_to_sample(const struct measure_plan *plan, bool always_sample) {
    struct events events = {0};
    vector_each (event, &plan->events.list)
        if (event->evidence != EVIDENCE_TIMING &&
            (asks_for_samples(plan) || event->attr.precise_ip || load_mechanism_of(&event->attr) ||
             (always_sample && counts_misses(event))))
            vector_push(&events.list, *event);
    bool by_default = !plan->events.list.count && (always_sample || asks_for_samples(plan));
    if (by_default && perf_has_pmu())
        events_add_flagged(&events, cpu_host(), MEANING_SAMPLED);
    if (by_default || (always_sample && !has_clock(&events)))
        vector_push(&events.list, event_known("cpu-clock:u", cpu_unknown()));
    return events;
}

static bool was_refused(const struct measurement *measurement, const struct event *event) {
    const struct measured_event *record = measurement_find(measurement, event->name);
    return record && record->status == STATUS_NOT_SUPPORTED;
}

// One sampler that needs no hardware counter goes along with the counting. -c means nanoseconds to
// the timer, so it applies only if the timer was named or there is nothing else to sample.
static bool count_with_rider(const struct measure_plan *plan, unsigned repeats,
                             struct events *sampled, struct measurer *measurer,
                             const struct measurement *measurement, struct error *error) {
    struct events counted = plan_events(plan);
    size_t count = sampled->list.count;
    bool done;
    if (count && sampled->list.items[count - 1].evidence == EVIDENCE_SOFTWARE) {
        struct measure_plan own = *plan;
        struct event rider = vector_pop(&sampled->list);
        if (count > 1 && event_name_is_clock(rider.name))
            own.period = 0;
        struct sampling sampling = sampling_for(&own, rider, measurement);
        done = measurer_count_and_sample(measurer, &counted, repeats, &sampling, error);
    } else {
        done = measurer_count(measurer, &counted, repeats, NULL, error);
    }
    vector_free(&counted.list);
    return done;
}

// An event that is refused costs no run.
static bool sample_alone(const struct measure_plan *plan, const struct event *event,
                         struct measurer *measurer, struct measurement *measurement,
                         struct error *error) {
    struct sampling sampling = sampling_for(plan, *event, measurement);
    struct error refusal;
    if (sampler_check(&sampling, &refusal))
        return measurer_count_and_sample(measurer, &(struct events){0}, 1, &sampling, error);
    measurement_refuse_samples(measurement, event->name, event->evidence, refusal.message);
    return true;
}

// -F and -c are meant for the other events, which are far rarer than operations.
static bool sample_loads(struct measurer *measurer, struct measurement *measurement,
                         struct error *error) {
    struct event event;
    struct error absence;
    if (load_sampling_event(&event, &absence))
        return sample_alone(&(struct measure_plan){0}, &event, measurer, measurement, error);
    measurement_refuse_samples(measurement, event.name, event.evidence, absence.message);
    return true;
}

bool plan_measure(const struct measure_plan *plan, unsigned repeats, bool always_sample,
                  struct measurer *measurer, struct measurement *measurement, struct error *error) {
    struct events sampled = events_to_sample(plan, always_sample);
    bool done = count_with_rider(plan, repeats, &sampled, measurer, measurement, error);
    vector_each (event, &sampled.list)
        if (done && !was_refused(measurement, event))
            done = sample_alone(plan, event, measurer, measurement, error);
    vector_free(&sampled.list);
    if (done && always_sample && plan->by_data && !plan->events.list.count && perf_has_pmu())
        done = sample_loads(measurer, measurement, error);
    return done;
}
