#include "driver/simulate.h"

#include "counters/kernel/interrupt.h"
#include "driver/functions.h"

struct progress_context {
    const struct simulation_request *request;
    struct simulators *simulators;
};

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
    bool played = subject->reader
                      ? trace_reader_play(subject->reader, &subject->trace, sink, outcome, error)
                      : play_program(subject, sink, outcome, error);
    interrupt_protect_counts();
    return played;
}

char *const *subject_command(const struct subject *subject) {
    return subject->reader ? trace_reader_origin(subject->reader)->argv : subject->launch.argv;
}

static const char *engine_name(const struct subject *subject) {
    enum engine engine = subject->trace.engine;
    if (subject->reader) {
        enum trace_format format = trace_reader_format(subject->reader);
        if (format != TRACE_FORMAT_NATIVE)
            return trace_format_name(format);
        engine = trace_reader_origin(subject->reader)->engine;
    }
    return engine == ENGINE_STEP ? "step" : "translate";
}

static void report_progress(void *argument) {
    struct progress_context *context = argument;
    context->request->progress(simulators_instructions(context->simulators), false);
}

static bool play(const struct simulation_request *request, struct simulation *simulation,
                 struct error *error) {
    struct progress_context context = {request, simulation->simulators};
    struct subject subject = request->subject;
    subject.trace.calls |= request->options.call_stacks;
    subject.trace.objects |= request->options.why;
    subject.trace.quantum = request->machine.quantum;
    if (request->progress) {
        subject.trace.tick = report_progress;
        subject.trace.context = &context;
    }
    struct stream_sink *sink = simulators_sink(simulation->simulators);
    if (request->interpose)
        sink = request->interpose(request->options.observer, sink);
    bool played = subject_play(&subject, sink, &simulation->outcome, error);
    if (request->progress)
        request->progress(0, true);
    return played;
}

static void make_profile(const struct simulation_request *request, struct simulation *simulation) {
    struct profile *profile = simulation->profile = profile_new();
    simulation->naming = (struct naming){.all_lines = request->all_lines};
    profile_add_simulation(profile, simulation->result, &simulation->naming);
    if (simulation->outcome.notices[TRACE_RANDOMISED])
        vector_free(&profile->spans);
    profile->engine = string_copy(engine_name(&request->subject));
    profile->has_page_faults = request->options.page_faults;
    profile->stepped = simulation->outcome.stepped;
}

bool simulate(const struct simulation_request *request, struct simulation *simulation,
              struct error *error) {
    *simulation = (struct simulation){0};
    if (!machine_validate(&request->machine, error))
        return false;
    VECTOR(struct machine) machines = {0};
    for (size_t i = 0; i <= request->other_count; i++)
        vector_push(&machines, i ? request->others[i - 1] : request->machine);
    struct sim_options options = request->options;
    options.functions = function_finder_new();
    simulation->simulators = simulators_new(machines.items, machines.count, &options);
    vector_free(&machines);
    bool played = play(request, simulation, error);
    simulators_finish(simulation->simulators);
    function_finder_delete(options.functions);
    if (!played) {
        simulation_free(simulation);
        return false;
    }
    simulation->result = simulators_result(simulation->simulators, 0);
    if (!request->totals_only)
        make_profile(request, simulation);
    return true;
}

void simulation_free(struct simulation *simulation) {
    profile_delete(simulation->profile);
    simulators_delete(simulation->simulators);
    simulation->profile = NULL;
    simulation->simulators = NULL;
    simulation->result = NULL;
}
