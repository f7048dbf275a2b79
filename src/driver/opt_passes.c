#include "driver/opt_passes.h"

#include "driver/fanout.h"
#include "sim/sim.h"

#include <fcntl.h>

static const char RECORDING_NAME[] = "the temporary trace for policy=opt";

bool opt_passes_play(struct opt_passes *passes, const struct subject *subject,
                     struct stream_sink *sink, struct trace_outcome *outcome, struct error *error) {
    if (!passes->recording)
        return subject_play(subject, sink, outcome, error);
    char *path = string_format("/proc/self/fd/%d", fileno(passes->recording));
    struct subject replay = {.reader = trace_reader_open(path, TRACE_FORMAT_NATIVE, error),
                             .trace = subject->trace};
    free(path);
    if (!replay.reader)
        return false;
    bool played = subject_play(&replay, sink, outcome, error);
    trace_reader_close(replay.reader);
    *outcome = passes->outcome;
    return played;
}

static bool play_and_record(struct opt_passes *passes, const struct subject *subject,
                            struct stream_sink *sink, struct error *error) {
    passes->recording = tmpfile();
    if (!passes->recording)
        return error_set_errno(error, "cannot make %s", RECORDING_NAME);
    fcntl(fileno(passes->recording), F_SETFD, FD_CLOEXEC);
    struct trace_origin origin = subject_origin(subject);
    struct trace_writer *writer =
        trace_writer_new(passes->recording, RECORDING_NAME, TRACE_FORMAT_NATIVE, &origin, error);
    if (!writer)
        return false;
    struct fanout *both =
        fanout_new((struct stream_sink *[]){sink, trace_writer_sink(writer)}, 2, 1);
    bool played = subject_play(subject, fanout_sink(both), &passes->outcome, error);
    fanout_delete(both);
    played = played && trace_writer_finish(writer, &passes->outcome, error);
    trace_writer_delete(writer);
    return played && (fflush(passes->recording) == 0 ||
                      error_set_errno(error, "cannot write %s", RECORDING_NAME));
}

static bool learn_depth(struct opt_passes *passes, const struct subject *subject,
                        const struct machine *machines, unsigned depth, struct error *error) {
    VECTOR(struct sim *) sims = {0};
    VECTOR(struct stream_sink *) sinks = {0};
    for (size_t i = 0; i < passes->futures.count; i++) {
        if (!futures_needed(&machines[i], depth))
            continue;
        struct sim_options options = {
            .totals_only = true, .futures = passes->futures.items[i], .cpus = 1};
        futures_rewind(options.futures, depth);
        struct sim *sim = *vector_push(&sims, sim_new_shared(&machines[i], 1, &options));
        vector_push(&sinks, sim_sink(sim));
    }
    bool played = true;
    if (sinks.count) {
        struct fanout *all = fanout_new(sinks.items, sinks.count, 1);
        played = passes->recording ? opt_passes_play(passes, subject, fanout_sink(all),
                                                     &(struct trace_outcome){0}, error)
                                   : play_and_record(passes, subject, fanout_sink(all), error);
        fanout_delete(all);
    }
    vector_each (sim, &sims)
        sim_delete(*sim);
    vector_free(&sims);
    vector_free(&sinks);
    return played;
}

bool opt_passes_run(struct opt_passes *passes, const struct subject *subject,
                    const struct machine *machines, size_t count, struct error *error) {
    for (size_t i = 0; i < count; i++)
        vector_push(&passes->futures, machine_has_policy(&machines[i], POLICY_OPT)
                                          ? futures_new(&passes->memory)
                                          : NULL);
    struct subject bounded = *subject;
    bounded.trace.abandon = &passes->memory.exceeded;
    bool learned = true;
    for (unsigned depth = 0; learned && !passes->memory.exceeded && depth < FUTURE_DEPTHS; depth++)
        learned = learn_depth(passes, &bounded, machines, depth, error);
    vector_each (futures, &passes->futures)
        if (*futures)
            futures_rewind(*futures, FUTURE_DEPTHS);
    if (passes->memory.exceeded)
        return error_set(error,
                         "policy=opt keeps every lookup in memory, and this run is past the limit "
                         "of %s; use a shorter run, or --in FUNCTION with --ignore outside",
                         number_format_size(FUTURES_MAX_BYTES).text);
    return learned;
}

void opt_passes_free(struct opt_passes *passes) {
    vector_each (futures, &passes->futures)
        futures_delete(*futures);
    vector_free(&passes->futures);
    if (passes->recording)
        fclose(passes->recording);
}
