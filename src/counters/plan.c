#include "counters/plan.h"

#include "counters/event_name.h"
#include "counters/meanings.h"

#include <math.h>
#include <string.h>

enum {
    TIMER_FREQUENCY = 999, // not in step with things that happen every millisecond
    WANTED_SAMPLES = 20000,
    SHORTEST_PERIOD = 1000,
    MOST_SAMPLES_A_SECOND = 10000,
};

struct events plan_events(const struct measure_plan *plan) {
    struct events events = {0};
    vector_each (event, &plan->events.list)
        if (event->evidence != EVIDENCE_TIMING)
            vector_push(&events.list, *event);
    if (!plan->events.list.count)
        events_add_flagged(&events, cpu_host(), MEANING_DEFAULT);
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

static uint64_t period_for(const struct event *event, const struct measurement *measurement) {
    const struct meaning *meaning =
        meaning_find(event_name_split(event->name).base, cpu_host()->family);
    const struct measured_event *total = measurement_find(measurement, event->name);
    // Intel's precise event for L1 misses is not counted, and the fills are its upper bound.
    if (!total && meaning)
        total = measurement_of_metric(measurement, "l1d.misses");
    double events = total && measured_event_has_value(total) ? total->count.value : 0;
    double samples =
        fmin(WANTED_SAMPLES, fmax(1, MOST_SAMPLES_A_SECOND * measurement->seconds.value));
    return next_prime((uint64_t)fmax(SHORTEST_PERIOD, events / samples));
}

static struct sampling sampling_for(const struct measure_plan *plan, struct event event,
                                    const struct measurement *measurement) {
    struct sampling sampling = {event, plan->frequency, plan->period, plan->call_graph, false};
    if (!sampling.event.attr.precise_ip)
        sampling.event.attr.precise_ip = MOST_PRECISE;
    if (!sampling.frequency && !sampling.period && event.evidence == EVIDENCE_PMU)
        sampling.period = period_for(&event, measurement);
    else if (!sampling.period && !sampling.frequency)
        sampling.frequency = TIMER_FREQUENCY;
    return sampling;
}

static bool counts_misses(const struct event *event) {
    const struct meaning *meaning =
        meaning_find(event_name_split(event->name).base, cpu_host()->family);
    return meaning && meaning->metric && strstr(meaning->metric, "misses") &&
           !meaning_counts_hits(meaning);
}

static bool asks_for_samples(const struct measure_plan *plan) {
    return plan->frequency || plan->period || plan->call_graph;
}

static struct events events_to_sample(const struct measure_plan *plan, bool always_sample) {
    struct events events = {0};
    vector_each (event, &plan->events.list)
        if (event->evidence != EVIDENCE_TIMING &&
            (asks_for_samples(plan) || event->attr.precise_ip ||
             (always_sample && counts_misses(event))))
            vector_push(&events.list, *event);
    bool has_clock = false;
    vector_each (event, &events.list)
        has_clock |= event_name_is_clock(event->name);
    bool by_default = !plan->events.list.count && (always_sample || asks_for_samples(plan));
    if (by_default && perf_has_pmu())
        events_add_flagged(&events, cpu_host(), MEANING_SAMPLED);
    if (by_default || (always_sample && !has_clock))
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

bool plan_measure(const struct measure_plan *plan, unsigned repeats, bool always_sample,
                  struct measurer *measurer, const struct measurement *measurement,
                  struct error *error) {
    struct events sampled = events_to_sample(plan, always_sample);
    bool done = count_with_rider(plan, repeats, &sampled, measurer, measurement, error);
    vector_each (event, &sampled.list) {
        if (!done || was_refused(measurement, event))
            continue;
        struct sampling sampling = sampling_for(plan, *event, measurement);
        done = measurer_count_and_sample(measurer, &(struct events){0}, 1, &sampling, error);
    }
    vector_free(&sampled.list);
    return done;
}
