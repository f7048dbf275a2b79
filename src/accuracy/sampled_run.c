#include "accuracy/sampled_run.h"

#include "base/embed.h"
#include "counters/kernel/interrupt.h"
#include "counters/native/native.h"
#include "counters/sampling/code_samples.h"
#include "profile/profile.h"
#include "symbols/symbols.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

EMBED(sampling_program, WORKLOAD_DIR "/sampling");

bool sampling_workload_open(struct sampling_workload *workload, struct error *error) {
    if (!perf_check_allowed(error))
        return false;
    interrupt_catch();
    workload->program = embed_unpack("sampling", sampling_program, sampling_program_end, error);
    if (!workload->program)
        interrupt_release();
    return workload->program;
}

void sampling_workload_close(struct sampling_workload *workload) {
    embed_remove(workload->program);
    interrupt_release();
}

static void add_part(struct part *sum, const struct part *more) {
    sum->seconds += more->seconds;
    sum->samples += more->samples;
    sum->inline_samples += more->inline_samples;
}

void sampled_run_add(struct sampled_run *sum, const struct sampled_run *more) {
    sum->part_count = more->part_count;
    for (size_t i = 0; i < more->part_count; i++) {
        memcpy(sum->parts[i].name, more->parts[i].name, sizeof more->parts[i].name);
        add_part(&sum->parts[i], &more->parts[i]);
    }
    add_part(&sum->sum, &more->sum);
    sum->all_samples += more->all_samples;
    sum->steps += more->steps;
    sum->elapsed += more->elapsed;
    sum->lost += more->lost;
    sum->throttled += more->throttled;
}

static bool read_truth(int output, struct sampled_run *sampled) {
    char text[512] = "";
    if (pread(output, text, sizeof text - 1, 0) <= 0)
        return false;
    char *at;
    sampled->steps = strtod(text, &at);
    for (int length; sampled->part_count < MOST_PARTS; sampled->part_count++) {
        struct part *part = &sampled->parts[sampled->part_count];
        if (sscanf(at, "%31s%n", part->name, &length) != 1)
            break;
        part->seconds = strtod(at + length, &at);
    }
    return sampled->part_count;
}

static struct part *part_named(struct sampled_run *sampled, const char *name) {
    for (size_t i = 0; i < sampled->part_count; i++)
        if (symbol_matches(name, sampled->parts[i].name))
            return &sampled->parts[i];
    return NULL;
}

// The samples are named just as those of a user's program are.
static void count_samples(const struct measurement *measurement, struct sampled_run *sampled) {
    struct profile *profile = profile_new();
    profile_add_samples(profile, measurement, &(struct naming){0});
    vector_each (site, &profile->sites) {
        double samples = (double)tally_get(&profile->tallies, site->tally, QUANTITY_FIRST_SAMPLED);
        const char *symbol = profile_name(profile, profile_function_of(profile, site)->name);
        struct part *part = part_named(sampled, symbol);
        sampled->all_samples += samples;
        if (!part)
            continue;
        part->samples += samples;
        (part_named(sampled, profile_site_function(profile, site)) ?: part)->inline_samples +=
            samples;
    }
    profile_delete(profile);
}

static bool execute(const struct sampling_workload *workload,
                    const struct sampled_run_request *request, int output,
                    struct measurement *measurement, struct sampled_run *sampled,
                    struct error *error) {
    char seconds[32];
    snprintf(seconds, sizeof seconds, "%g", request->seconds);
    struct sampling sampling = {
        .event = event_known(request->with_kernel ? "cpu-clock:uk" : "cpu-clock:u", cpu_unknown()),
        .frequency = request->rate};
    struct code_samples samples;
    code_samples_begin(&samples, &sampling, measurement);
    struct native_run run = {
        .launch = {.argv = (char *[]){workload->program, (char *)request->mode, seconds, NULL},
                   .stdio = (int[]){output, output, STDERR_FILENO}},
        .is_repeat = true,
        .sampling = request->rate ? &sampling : NULL,
        .sink = &samples.sink};
    bool done = native_execute(&run, error);
    code_samples_end(&samples, run.sampled ? &run.sampler_totals : NULL, run.user_seconds);
    *sampled = (struct sampled_run){.elapsed = run.seconds,
                                    .lost = run.sampler_totals.lost,
                                    .throttled = run.sampler_totals.throttled};
    if (interrupt_count())
        return error_set(error, "interrupted");
    if (done && request->rate && !run.sampled)
        return error_set(error, "%s", run.sampling_failure.message);
    return done && ((run.ending.status == 0 && read_truth(output, sampled)) ||
                    error_set(error, "the workload ended with status %d", run.ending.status));
}

bool sampled_run_execute(const struct sampling_workload *workload, const char *stage,
                         struct sampled_run_request request, struct sampled_run *sampled,
                         struct error *error) {
    if (workload->progress)
        workload->progress(stage);
    int output = memfd_create("truth", MFD_CLOEXEC);
    if (output < 0)
        return error_set_errno(error, "cannot keep the workload's output");
    struct measurement measurement = {0};
    bool done = execute(workload, &request, output, &measurement, sampled, error);
    if (done) {
        count_samples(&measurement, sampled);
        for (size_t i = 0; i < sampled->part_count; i++)
            add_part(&sampled->sum, &sampled->parts[i]);
    }
    measurement_free(&measurement);
    close(output);
    return done;
}
