#include "counters/measure.h"

#include "counters/events/counter.h"
#include "counters/events/groups.h"
#include "counters/events/meanings.h"
#include "counters/kernel/interrupt.h"
#include "counters/measurement/estimate.h"
#include "counters/measurement/event_name.h"
#include "counters/native/debug_registers.h"
#include "counters/sampling/code_samples.h"
#include "counters/timing/time_loads.h"

#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

struct measurer {
    struct measure_options options;
    struct measurement *measurement;
    VECTOR(double) seconds; // of the runs that nothing slowed down
};

struct measurer *measurer_new(const struct measure_options *options,
                              struct measurement *measurement) {
    struct measurer *measurer = memory_new(1, sizeof *measurer);
    *measurer = (struct measurer){.options = *options, .measurement = measurement};
    *measurement = (struct measurement){
        .cpu = string_copy(cpu_host()->name),
        .region = options->region ? string_copy(options->region) : NULL,
        .ending = options->ending,
        .seconds = {NAN, NAN, NAN},
    };
    perf_keep_to_performance_cores();
    interrupt_catch();
    return measurer;
}

void measurer_delete(struct measurer *measurer) {
    interrupt_release();
    vector_free(&measurer->seconds);
    free(measurer);
}

static struct measured_event *record_of(struct measurer *measurer, const struct event *event) {
    const struct measured_event *found = measurement_find(measurer->measurement, event->name);
    return found ? (struct measured_event *)found
                 : measurement_add(measurer->measurement, event->name, event->evidence);
}

static void record_refusal(struct measured_event *record, char *reason) {
    free(record->reason);
    record->reason = reason;
    record->status = STATUS_NOT_SUPPORTED;
    record->count = (struct estimate){NAN, NAN, NAN};
}

bool measure_check_event(const struct event *event, struct error *error) {
    struct counter counter;
    int cause = counter_open(&counter, event, 0, COUNT_ON_REQUEST);
    counter_finish(&counter, &(struct reading){0});
    if (!cause)
        return true;
    char *reason = perf_explain(&event->attr, cause);
    error_format(error, "%s", reason);
    free(reason);
    return false;
}

static bool is_supported(struct measurer *measurer, const struct event *event) {
    struct measured_event *record = record_of(measurer, event);
    struct error refusal;
    bool supported = measure_check_event(event, &refusal);
    if (!supported)
        record_refusal(record, string_copy(refusal.message));
    return supported;
}

// There is always one group, even if it is empty.
static struct groups make_groups(struct measurer *measurer, const struct events *events) {
    // A region keeps half of the debug registers for itself.
    struct groups groups = {.most_breakpoints =
                                measurer->options.region ? DEBUG_REGISTERS / 2 : SIZE_MAX};
    vector_each (event, &events->list)
        if (is_supported(measurer, event))
            groups_add(&groups, event);
    vector_reach(&groups.list, 0);
    return groups;
}

static void record_count(struct measurer *measurer, const struct native_count *count) {
    struct measured_event *record = record_of(measurer, count->event);
    vector_push(&record->readings, count->reading);
    if (count->failure)
        record_refusal(record, perf_explain(&count->event->attr, count->failure));
    if (record->status == STATUS_NOT_SUPPORTED)
        return;
    estimate_event(record);
    free(record->reason);
    record->reason = record->runs ? NULL
                                  : string_copy("it never got a counter; if the NMI watchdog holds "
                                                "one, run 'sudo sysctl kernel.nmi_watchdog=0'");
}

static void record_run(struct measurer *measurer, const struct native_run *run, bool slowed) {
    struct measurement *measurement = measurer->measurement;
    if (!run->is_repeat)
        measurement->ending = run->ending;
    measurement->read_own_maps |= run->read_own_maps;
    measurement->endings_differ |= run->ending.status != measurement->ending.status;
    for (size_t i = 0; i < run->count; i++)
        record_count(measurer, &run->counts[i]);
    if (slowed)
        return;
    measurement->region_entries = run->region_totals.entries;
    measurement->region_seconds = run->region_totals.seconds;
    vector_push(&measurer->seconds, run->region ? run->region_totals.seconds : run->seconds);
    measurement->seconds = estimate_mean(measurer->seconds.items, measurer->seconds.count);
}

static bool check_region(const struct native_run *run, struct error *error) {
    if (!run->region || run->region_totals.entries || interrupt_count())
        return true;
    if (run->region_totals.found)
        return error_set(error,
                         "the function '%s' was never entered; if it was inlined, mark it "
                         "__attribute__((noinline))",
                         run->region);
    return error_set(error,
                     "no function is called '%s' in the program or its libraries; check the "
                     "name, and that the program is not stripped",
                     run->region);
}

static bool execute(struct measurer *measurer, struct native_run *run, struct error *error) {
    const struct measure_options *options = &measurer->options;
    run->launch = options->launch;
    run->region = options->region;
    run->watches_maps = options->watches_maps && !measurer->measurement->runs;
    run->is_repeat = options->all_are_repeats || measurer->measurement->runs > 0;
    if (options->replay && !(run->launch.stdio = replay_begin(options->replay, error)))
        return false;
    measurer->measurement->runs++;
    if (options->progress)
        options->progress(measurer->measurement->runs);
    bool done = native_execute(run, error);
    struct error later;
    if (options->replay && !replay_end(options->replay, done ? error : &later))
        return false;
    return done && check_region(run, error);
}

static void record_sampling(struct sampling_job *job, const struct native_run *run) {
    job->sampled = run->sampled;
    job->failure = run->sampling_failure;
    job->totals = run->sampler_totals;
    job->user_seconds = run->user_seconds;
    job->faults = run->faults;
}

static bool run_group(struct measurer *measurer, const struct group *group,
                      struct sampling_job *job, struct error *error) {
    struct native_run run = {.counts = memory_new(group->events.count, sizeof *run.counts),
                             .count = group->events.count,
                             .sampling = job ? job->sampling : NULL,
                             .sink = job ? job->sink : NULL};
    for (size_t i = 0; i < run.count; i++)
        run.counts[i].event = group->events.items[i];
    bool done = execute(measurer, &run, error);
    // A first run that was cut short is all that there is. A repeat would only spoil the means.
    if (done && !(run.is_repeat && interrupt_count())) {
        bool alone = job && !run.count && measurer->seconds.count;
        record_run(measurer, &run, group->breakpoints || alone);
        measurer->measurement->region_left_unseen |= run.region_totals.left_unseen;
        if (job)
            record_sampling(job, &run);
    }
    free(run.counts);
    return done;
}

bool measurer_count(struct measurer *measurer, const struct events *events, unsigned repeats,
                    struct sampling_job *job, struct error *error) {
    struct groups groups = make_groups(measurer, events);
    bool done = true;
    for (size_t i = 0; done && !interrupt_count() && i < repeats * groups.list.count; i++)
        done = run_group(measurer, &groups.list.items[i % groups.list.count], i == 0 ? job : NULL,
                         error);
    measurer->measurement->interrupted = interrupt_count();
    groups_free(&groups);
    return done;
}

bool measurer_count_and_sample(struct measurer *measurer, const struct events *events,
                               unsigned repeats, const struct sampling *sampling,
                               struct error *error) {
    struct code_samples samples;
    code_samples_begin(&samples, sampling, measurer->measurement);
    struct sampling_job job = {.sampling = sampling, .sink = &samples.sink};
    bool done = measurer_count(measurer, events, repeats, &job, error);
    code_samples_end(&samples, job.sampled ? &job.totals : NULL, job.user_seconds);
    if (job.failure.message[0])
        measurement_refuse_samples(measurer->measurement, sampling->event.name,
                                   sampling->event.evidence, job.failure.message);
    return done;
}

bool measurer_time_loads(struct measurer *measurer, unsigned repeats, struct error *error) {
    return time_loads(&measurer->options, repeats, measurer->measurement, error);
}

// With no `events`, it times the loads.
static bool measure_silently(char *const *argv, const struct machine *machine,
                             const struct events *events, struct measurement *measurement,
                             struct error *error) {
    *measurement = (struct measurement){0};
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (nothing < 0)
        return error_set_errno(error, "cannot open /dev/null");
    const int stdio[] = {nothing, nothing, nothing};
    struct measure_options options = {.launch = {argv, stdio}};
    page_sizes_match(&options.launch, machine);
    struct measurer *measurer = measurer_new(&options, measurement);
    bool done = events ? measurer_count(measurer, events, 1, NULL, error)
                       : measurer_time_loads(measurer, 1, error);
    measurer_delete(measurer);
    close(nothing);
    return done;
}

bool measure_command(char *const *argv, const struct machine *machine, const struct events *events,
                     struct measurement *measurement, struct error *error) {
    return measure_silently(argv, machine, events, measurement, error);
}

bool measure_command_loads(char *const *argv, const struct machine *machine,
                           struct measurement *measurement, struct error *error) {
    return measure_silently(argv, machine, NULL, measurement, error);
}

bool measurement_check_timed(const struct measurement *measurement, struct error *error) {
    const struct measured_event *event = measurement_find(measurement, TIMED_LOADS);
    if (measurement->interrupted || !event)
        return error_set(error, "interrupted");
    if (!measured_event_has_value(event))
        return error_set(error, "%s", event->reason);
    return !measurement->endings_differ ||
           error_set(error, "the timed run ended differently from the native ones");
}

const struct measured_event *measurement_of_metric(const struct measurement *measurement,
                                                   const char *metric) {
    struct error unknown;
    const struct cpu *cpu = measurement->cpu ? cpu_find(measurement->cpu, &unknown) : NULL;
    vector_each (event, &measurement->events) {
        struct event_name name = event_name_split(event->name);
        const struct meaning *meaning = meaning_find(name.base, cpu ? cpu->family : CPU_UNKNOWN);
        if (measured_event_has_value(event) && meaning && meaning->metric &&
            strcmp(meaning->metric, metric) == 0)
            return event;
    }
    return NULL;
}

enum timed_level timed_level_of(enum metric metric) {
    const char *name = metric_name(metric);
    enum timed_level level = 0;
    while (level < TIMED_LEVELS &&
           strncmp(name, timed_levels[level].name, strlen(timed_levels[level].name)) != 0)
        level++;
    return level;
}
