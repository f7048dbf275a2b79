#include "driver/subject.h"

#include "counters/kernel/interrupt.h"

struct ticker {
    const struct trace_options *options;
    bool has_started;
};

// By the first tick the tracer handles the signals, and it is given any that came just before.
static void tick(void *context) {
    struct ticker *ticker = context;
    if (!ticker->has_started && interrupt_deferred())
        raise(interrupt_deferred());
    ticker->has_started = true;
    interrupt_protect_counts();
    if (ticker->options->tick)
        ticker->options->tick(ticker->options->context);
}

static bool play_program(const struct subject *subject, struct stream_sink *sink,
                         struct trace_outcome *outcome, struct error *error) {
    struct ticker ticker = {&subject->trace, false};
    struct trace_options options = subject->trace;
    options.tick = tick;
    options.context = &ticker;
    bool traced =
        !interrupt_deferred() && trace_program(&subject->launch, &options, sink, outcome, error);
    int signal = interrupt_deferred();
    if (signal && !ticker.has_started) {
        *outcome = (struct trace_outcome){
            .ending = {128 + signal, signal}, .interrupted = true, .interrupted_by = signal};
        return true;
    }
    if (traced && outcome->interrupted)
        interrupt_note(outcome->interrupted_by);
    return traced;
}

bool subject_play(const struct subject *subject, struct stream_sink *sink,
                  struct trace_outcome *outcome, struct error *error) {
    struct subject own = *subject;
    struct stream_filter *filter = NULL;
    if (subject->ignored) {
        bool knows_stacks = subject_origin(subject).objects;
        filter = stream_filter_new(subject->ignored, knows_stacks, sink);
        sink = stream_filter_sink(filter);
        own.trace.objects |= knows_stacks && subject->ignored & IGNORE_STACK;
    }
    bool played = own.reader ? trace_reader_play(own.reader, &own.trace, sink, outcome, error)
                             : play_program(&own, sink, outcome, error);
    stream_filter_delete(filter);
    interrupt_protect_counts();
    return played;
}

char *const *subject_command(const struct subject *subject) {
    return subject->reader ? trace_reader_origin(subject->reader)->argv : subject->launch.argv;
}

struct trace_origin subject_origin(const struct subject *subject) {
    const struct trace_options *trace = &subject->trace;
    if (subject->reader)
        return *trace_reader_origin(subject->reader);
    return (struct trace_origin){subject->launch.argv, trace->engine, trace->region, .calls = true,
                                 .objects = true};
}
