#include "accuracy/trial.h"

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

bool trials_open(struct trials *trials, struct error *error) {
    if (!perf_check_allowed(error))
        return false;
    interrupt_catch();
    trials->program = embed_unpack("sampling", sampling_program, sampling_program_end, error);
    if (!trials->program)
        interrupt_release();
    return trials->program;
}

void trials_close(struct trials *trials) {
    embed_remove(trials->program);
    interrupt_release();
}

static void add_part(struct part *sum, const struct part *more) {
    sum->seconds += more->seconds;
    sum->samples += more->samples;
    sum->inline_samples += more->inline_samples;
}

void trial_add(struct trial *sum, const struct trial *more) {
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

static bool read_truth(int output, struct trial *trial) {
    char text[512] = "";
    if (pread(output, text, sizeof text - 1, 0) <= 0)
        return false;
    char *at;
    trial->steps = strtod(text, &at);
    for (int length; trial->part_count < MOST_PARTS; trial->part_count++) {
        struct part *part = &trial->parts[trial->part_count];
        if (sscanf(at, "%31s%n", part->name, &length) != 1)
            break;
        part->seconds = strtod(at + length, &at);
    }
    return trial->part_count;
}

static struct part *part_named(struct trial *trial, const char *name) {
    for (size_t i = 0; i < trial->part_count; i++)
        if (symbol_matches(name, trial->parts[i].name))
            return &trial->parts[i];
    return NULL;
}

// The samples are named just as those of a user's program are.
static void count_samples(const struct measurement *measurement, struct trial *trial) {
    struct profile *profile = profile_new();
    profile_add_samples(profile, measurement, &(struct naming){0});
    vector_each (site, &profile->sites) {
        double samples = (double)tally_get(&profile->tallies, site->tally, QUANTITY_FIRST_SAMPLED);
        const char *symbol = profile_name(profile, profile_function_of(profile, site)->name);
        struct part *part = part_named(trial, symbol);
        trial->all_samples += samples;
        if (!part)
            continue;
        part->samples += samples;
        (part_named(trial, profile_site_function(profile, site)) ?: part)->inline_samples +=
            samples;
    }
    profile_delete(profile);
}

static bool execute(const struct trials *trials, const struct trial_request *request, int output,
                    struct measurement *measurement, struct trial *trial, struct error *error) {
    char seconds[32];
    snprintf(seconds, sizeof seconds, "%g", request->seconds);
    struct sampling sampling = {
        .event = event_known(request->with_kernel ? "cpu-clock:uk" : "cpu-clock:u", cpu_unknown()),
        .frequency = request->rate};
    struct code_samples samples;
    code_samples_begin(&samples, &sampling, measurement);
    struct native_run run = {
        .launch = {.argv = (char *[]){trials->program, (char *)request->mode, seconds, NULL},
                   .stdio = (int[]){output, output, STDERR_FILENO}},
        .is_repeat = true,
        .sampling = request->rate ? &sampling : NULL,
        .sink = &samples.sink};
    bool done = native_execute(&run, error);
    code_samples_end(&samples, run.sampled ? &run.sampler_totals : NULL, run.user_seconds);
    *trial = (struct trial){.elapsed = run.seconds,
                            .lost = run.sampler_totals.lost,
                            .throttled = run.sampler_totals.throttled};
    if (interrupt_count())
        return error_set(error, "interrupted");
    if (done && request->rate && !run.sampled)
        return error_set(error, "%s", run.sampling_failure.message);
    return done && ((run.ending.status == 0 && read_truth(output, trial)) ||
                    error_set(error, "the workload ended with status %d", run.ending.status));
}

bool trial_run(const struct trials *trials, const char *stage, struct trial_request request,
               struct trial *trial, struct error *error) {
    if (trials->progress)
        trials->progress(stage);
    int output = memfd_create("truth", MFD_CLOEXEC);
    if (output < 0)
        return error_set_errno(error, "cannot keep the workload's output");
    struct measurement measurement = {0};
    bool done = execute(trials, &request, output, &measurement, trial, error);
    if (done) {
        count_samples(&measurement, trial);
        for (size_t i = 0; i < trial->part_count; i++)
            add_part(&trial->sum, &trial->parts[i]);
    }
    measurement_free(&measurement);
    close(output);
    return done;
}
