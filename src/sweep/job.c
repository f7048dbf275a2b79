#include "sweep/job.h"

#include "base/replay.h"
#include "counters/kernel/interrupt.h"
#include "counters/native/page_sizes.h"
#include "driver/simulators.h"

#include <fcntl.h>
#include <math.h>
#include <unistd.h>

// One timed run of a longer program gives samples enough.
static const double short_seconds = 0.1;

struct sweep_pass {
    const struct sweep *sweep;
    VECTOR(struct sweep_point *) points;
    struct simulators *simulators;
};

void job_fail(struct sweep *sweep, size_t job, const struct error *cause) {
    for (struct sweep_point *point = sweep->points; point < sweep->points + sweep->point_count;
         point++) {
        if (point->job == job && !point->failed) {
            point->failed = true;
            point->simulated = false;
            point->failure = *cause;
        }
    }
}

static char **make_argv(const struct sweep *sweep, const struct sweep_point *point) {
    VECTOR(char *) words = {0};
    for (char *const *word = sweep->subject.launch.argv; *word; word++) {
        char *text = string_copy(*word);
        for (size_t i = 0; i < sweep->axis_count; i++) {
            char *before = text;
            text = axis_substitute(&sweep->axes[i], point->values[i], before);
            free(before);
        }
        vector_push(&words, text);
    }
    vector_push(&words, NULL);
    return words.items;
}

static void free_argv(char **argv) {
    for (char **word = argv; *word; word++)
        free(*word);
    free(argv);
}

static void report_progress(void *context) {
    struct sweep_pass *pass = context;
    pass->sweep->progress("simulating", 0, 1, simulators_instructions(pass->simulators));
}

static bool play(struct sweep_pass *pass, const struct simulators_plan *plan, struct sweep_job *job,
                 int input, struct error *error) {
    struct subject subject = pass->sweep->subject;
    const int stdio[] = {input, STDOUT_FILENO, STDERR_FILENO};
    const struct sweep_point *point = pass->points.items[0];
    char **argv = make_argv(pass->sweep, point);
    subject.launch = (struct launch){.argv = argv, .stdio = stdio};
    subject.trace.quantum = point->machine.quantum;
    subject.trace.objects = false; // only totals are kept
    subject.trace.code = plan->time;
    subject.trace.tick = pass->sweep->progress ? report_progress : NULL;
    subject.trace.context = pass;
    bool played = simulators_run(&pass->simulators, plan, &subject, &job->outcome, error);
    free_argv(argv);
    return played;
}

// A point whose machine is impossible fails.
void job_simulate(struct sweep *sweep, size_t job, int input, unsigned threads) {
    struct sweep_pass pass = {.sweep = sweep};
    VECTOR(struct machine) machines = {0};
    for (struct sweep_point *point = sweep->points; point < sweep->points + sweep->point_count;
         point++) {
        if (point->job != job || point->failed)
            continue;
        point->failed = !machine_validate(&point->machine, &point->failure);
        if (point->failed)
            continue;
        vector_push(&pass.points, point);
        vector_push(&machines, point->machine);
    }
    if (!machines.count)
        return;
    // Time is estimated site by site.
    struct simulators_plan plan = {
        machines.items, machines.count,
        .options = {.why = sweep->why, .totals_only = !sweep->time, .cpus = threads},
        .time = sweep->time};
    struct error error;
    bool played = sweep->jobs[job].played = play(&pass, &plan, &sweep->jobs[job], input, &error);
    for (size_t i = 0; pass.simulators && i < pass.points.count; i++) {
        pass.points.items[i]->totals = simulators_result(pass.simulators, i)->totals;
        pass.points.items[i]->simulated = played;
    }
    if (!played)
        job_fail(sweep, job, &error);
    simulators_delete(pass.simulators);
    vector_free(&pass.points);
    vector_free(&machines);
}

static bool check_native_runs(const struct sweep *sweep, const struct sweep_point *point,
                              const struct measurement *measurement, struct error *error) {
    if (measurement->interrupted)
        return error_set(error, "interrupted");
    if (measurement->endings_differ ||
        measurement->ending.status != sweep->jobs[point->job].outcome.ending.status)
        return error_set(error, "the native runs ended differently from the simulated one");
    return true;
}

static void time_point(const struct sweep *sweep, struct sweep_point *point,
                       struct measurer *measurer, const struct measurement *measurement) {
    unsigned repeats = measurement->seconds.value < short_seconds ? sweep->repeats : 1;
    point->timed = measurer_time_loads(measurer, repeats, &point->not_timed) &&
                   measurement_check_timed(measurement, &point->not_timed);
    if (!point->timed)
        return;
    point->shares = miss_shares_in_total(&measurement->timed);
    vector_each (sample, &measurement->timed.samples)
        point->paused += sample->after_pause / (double)measurement->timed.samples.count;
}

static bool measure(const struct sweep *sweep, struct sweep_point *point, int input,
                    struct measurement *measurement, struct error *error) {
    int nothing = open("/dev/null", O_WRONLY | O_CLOEXEC);
    char **argv = make_argv(sweep, point);
    struct measure_options options = {
        .launch = {.argv = argv},
        .replay = replay_new((int[]){input, nothing, nothing}),
        .region = sweep->subject.trace.region,
    };
    page_sizes_match(&options.launch, &sweep->machine);
    struct events events = plan_events(&sweep->plan);
    struct measurer *measurer = measurer_new(&options, measurement);
    bool measured = measurer_count(measurer, &events, sweep->repeats, NULL, error) &&
                    check_native_runs(sweep, point, measurement, error);
    if (measured && plan_times_loads(&sweep->plan))
        time_point(sweep, point, measurer, measurement);
    measurer_delete(measurer);
    replay_delete(options.replay);
    vector_free(&events.list);
    free_argv(argv);
    close(nothing);
    return measured;
}

static void keep_measurement(struct sweep_point *point, const struct measurement *measurement) {
    point->measured = true;
    point->seconds = measurement->seconds;
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        const struct measured_event *event =
            measurement_of_metric(measurement, metric_name(metric));
        point->counts[metric] = event ? event->count : (struct estimate){NAN, NAN, NAN};
    }
}

void job_measure(struct sweep *sweep, size_t job, int input) {
    for (struct sweep_point *point = sweep->points; point < sweep->points + sweep->point_count;
         point++) {
        if (point->job != job || !point->simulated || !point->unvaried)
            continue;
        struct measurement measurement = {0};
        if (measure(sweep, point, input, &measurement, &point->failure))
            keep_measurement(point, &measurement);
        else
            point->failed = !error_prefix(&point->failure, "not measured");
        if (measurement.interrupted)
            sweep->signal = interrupt_signal();
        measurement_free(&measurement);
        return;
    }
}
