#include "accuracy/program.h"

#include "base/number.h"
#include "compare/totals/explain.h"
#include "counters/measure.h"
#include "counters/measurement/event_name.h"

#include <math.h>
#include <string.h>

enum {
    SHORTEST_REAL_PERIOD = 1009 // unless the user asks for less: the kernel would throttle it
};

bool metric_is_of_misses(enum metric metric) {
    return strstr(metric_name(metric), "misses");
}

// Counts the metric, or with a `meaning` what its event should count.
static void add_true_functions(struct truth *truth, const struct profile *profile,
                               enum metric metric, const struct meaning *meaning) {
    vector_each (function, &profile->functions)
        vector_push(&truth->functions,
                    (struct true_function){profile_name(profile, function->name), 0});
    vector_each (site, &profile->sites) {
        struct counts counts = {{0}};
        tally_add_to(&profile->tallies, site->tally, &counts);
        vector_reach(&truth->functions, site->function)->misses +=
            meaning ? meaning_predict(meaning, profile, counts.of) : (double)counts.of[metric];
    }
}

static bool sample_simulation(const struct program_request *request, const int *stdio,
                              struct program_study *study, struct error *error) {
    struct simulation_request simulation = request->simulation;
    simulation.subject.launch.stdio = stdio;
    struct miss_sampler sampler;
    struct truth truth = {0};
    miss_sampler_begin(&sampler, request->period, request->jitter, simulation.machine.seed);
    bool played =
        miss_stream_play(&simulation, request->stream, &sampler, &study->simulation, &truth, error);
    if (played) {
        miss_sampler_end(&sampler);
        add_true_functions(&truth, study->simulation.profile, request->stream.metric, NULL);
        ranking_judge(&study->simulated, &sampler, &truth);
    }
    miss_sampler_free(&sampler);
    truth_free(&truth);
    return played;
}

// The event that this CPU samples best at the metric's level, or else any that counts the metric.
static const struct meaning *meaning_for(enum metric metric) {
    const char *name = metric_name(metric);
    size_t count, level = strcspn(name, ".") + 1;
    const struct meaning *meanings = meaning_list(&count), *found = NULL;
    for (const struct meaning *each = meanings; each < meanings + count; each++) {
        if (!(each->families & cpu_host()->family) || !each->metric)
            continue;
        if (each->flags & MEANING_SAMPLED && strncmp(each->metric, name, level) == 0 &&
            !strstr(name, "write") && !strstr(name, "fetch"))
            return each;
        if (!found && strcmp(each->metric, name) == 0)
            found = each;
    }
    return found;
}

static const struct meaning *measurable_meaning(const struct program_request *request,
                                                struct error *why_not) {
    const struct meaning *meaning = meaning_for(request->stream.metric);
    if (!request->measure)
        error_format(why_not, "none were asked for");
    else if (request->simulation.subject.reader)
        error_format(why_not, "a trace cannot be run");
    else if (!perf_check_allowed(why_not))
        return NULL;
    else if (!perf_has_pmu())
        error_format(why_not, "this machine has no PMU");
    else if (!meaning)
        error_format(why_not, "no event is known to count %s on this CPU",
                     metric_name(request->stream.metric));
    else
        return meaning;
    return NULL;
}

// Fewer samples are had by thinning the real ones, which are first put in a random order.
static void judge_real_samples(struct program_study *study, uint64_t seed) {
    const struct profile *profile = study->simulation.profile;
    struct truth truth = {0};
    add_true_functions(&truth, profile, METRIC_COUNT, study->meaning);
    VECTOR(uint32_t) samples = {0};
    vector_each (site, &profile->sites)
        for (uint64_t n = tally_get(&profile->tallies, site->tally, QUANTITY_FIRST_SAMPLED); n--;)
            vector_push(&samples, site->function);
    for (uint32_t function = 0; function < profile->functions.count; function++)
        vector_push(&truth.function_of_place, function);
    struct miss_sampler sampler;
    miss_sampler_begin(&sampler, 1, 0.5, seed);
    while (samples.count) {
        uint32_t *drawn = &samples.items[number_random(&seed) % samples.count];
        miss_sampler_add(&sampler, *drawn);
        *drawn = vector_pop(&samples);
    }
    miss_sampler_end(&sampler);
    ranking_judge(&study->real, &sampler, &truth);
    study->real.period = study->sampled->period;
    vector_each (setting, &study->real.settings)
        setting->period *= study->sampled->period;
    miss_sampler_free(&sampler);
    truth_free(&truth);
    vector_free(&samples);
}

static bool run_natively(const struct program_request *request, struct replay *replay,
                         struct program_study *study, struct error *error) {
    struct sampling sampling = {.period = request->period};
    if (!event_parse(study->meaning->name, cpu_host(), &sampling.event, error))
        return false;
    sampling.event.attr.precise_ip = MOST_PRECISE;
    if (!sampling.period)
        sampling.period = (uint64_t)fmax(SHORTEST_REAL_PERIOD, (double)study->simulated.period);
    struct measure_options options = {.launch = request->simulation.subject.launch,
                                      .replay = replay,
                                      .region = study->simulation.result->region,
                                      .all_are_repeats = true,
                                      .ending = study->simulation.outcome.ending};
    options.launch.without_rseq = true;
    struct measurer *measurer = measurer_new(&options, &study->measurement);
    bool done = measurer_count_and_sample(measurer, &(struct events){0}, 1, &sampling, error);
    measurer_delete(measurer);
    return done;
}

static bool check_native_run(const struct measurement *measurement, struct error *error) {
    if (measurement->interrupted)
        return error_set(error, "the native run was interrupted");
    vector_each (event, &measurement->events)
        if (event->reason)
            return error_set(error, "%s: %s", event->name, event->reason);
    if (measurement->endings_differ)
        return error_set(error, "the native run ended differently from the simulated one");
    return (measurement->sampled.count && measurement->sampled.items[0].samples) ||
           error_set(error, "the native run gave none; try a shorter period with -c");
}

static void sample_hardware(const struct program_request *request, struct replay *replay,
                            struct program_study *study) {
    struct simulation *simulation = &study->simulation;
    if (simulation->outcome.interrupted || !simulation->outcome.complete) {
        error_format(&study->unmeasured, "the simulated run did not come to its own end");
        return;
    }
    if (!run_natively(request, replay, study, &study->unmeasured) ||
        !check_native_run(&study->measurement, &study->unmeasured))
        return;
    profile_add_samples(simulation->profile, &study->measurement, &simulation->naming);
    study->sampled = &study->measurement.sampled.items[0];
    judge_real_samples(study, request->simulation.machine.seed);
}

bool program_study_run(const struct program_request *request, struct program_study *study,
                       struct error *error) {
    *study = (struct program_study){0};
    study->meaning = measurable_meaning(request, &study->unmeasured);
    const int *stdio = request->simulation.subject.launch.stdio;
    if (!study->meaning)
        return sample_simulation(request, stdio, study, error);
    struct replay *replay = replay_new(stdio);
    stdio = replay_begin(replay, error);
    bool done = stdio && sample_simulation(request, stdio, study, error);
    if (stdio && replay_end(replay, &study->unmeasured) && done)
        sample_hardware(request, replay, study);
    replay_delete(replay);
    return done;
}

void program_study_free(struct program_study *study) {
    ranking_free(&study->simulated);
    ranking_free(&study->real);
    measurement_free(&study->measurement);
    simulation_free(&study->simulation);
}
