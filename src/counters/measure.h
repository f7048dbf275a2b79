// Measures a program over as many native runs as it takes. Events that do not fit the hardware
// together get runs of their own, so nothing is multiplexed.
#pragma once

#include "counters/native/measure_options.h"
#include "counters/native/native.h"
#include "counters/native/page_sizes.h"
#include "counters/timing/miss_shares.h"

// A sampler to go along with counting.
struct sampling_job {
    const struct sampling *sampling;
    struct sample_sink *sink;
    bool sampled; // if not, and the measurement was not interrupted, `failure` says why
    struct error failure;
    struct sampler_totals totals;
    double user_seconds;
    long long faults; // as in struct native_run
};

struct measurer;

// Ctrl-C is caught until measurer_delete. After it, calls do nothing and succeed, and the
// measurement is marked as interrupted. On a hybrid CPU, the caller stays on the performance cores.
struct measurer *measurer_new(const struct measure_options *options,
                              struct measurement *measurement);
void measurer_delete(struct measurer *measurer);

// Fails, with the reason, if the kernel refuses to count it.
bool measure_check_event(const struct event *event, struct error *error);

// Counts each event `repeats` more times. An event that the kernel refuses is recorded with the
// reason, and is no failure. `job`, if not NULL, samples the first run.
bool measurer_count(struct measurer *measurer, const struct events *events, unsigned repeats,
                    struct sampling_job *job, struct error *error);
// The same, and the job's samples are recorded by their place in the code. If it is refused,
// that is recorded as an event that is not supported.
bool measurer_count_and_sample(struct measurer *measurer, const struct events *events,
                               unsigned repeats, const struct sampling *sampling,
                               struct error *error);

// Times a sample of the loads in `repeats` more runs, which are traced and not native. Where that
// cannot be done, the event is recorded with the reason, which is no failure.
bool measurer_time_loads(struct measurer *measurer, unsigned repeats, struct error *error);

// The simple way: one run with the machine's pages, and with /dev/null for input and output.
// Without counters it still measures the time. Check `ending` and `interrupted`, and free the
// measurement always.
bool measure_command(char *const *argv, const struct machine *machine, const struct events *events,
                     struct measurement *measurement, struct error *error);
// The same for the timed loads of a program that should succeed; `endings_differ` if it does not.
bool measure_command_loads(char *const *argv, const struct machine *machine,
                           struct measurement *measurement, struct error *error);
// Fails, with the reason, unless measurer_time_loads has made a run that ended as it should.
bool measurement_check_timed(const struct measurement *measurement, struct error *error);
// An event with a value that is compared with a metric such as "l1d.misses" on the measured CPU.
// NULL if there is none, as on a machine without a PMU.
const struct measured_event *measurement_of_metric(const struct measurement *measurement,
                                                   const char *metric);
// The level that a metric such as "l2.misses" is about, or TIMED_LEVELS if loads do not show it.
enum timed_level timed_level_of(enum metric metric);
