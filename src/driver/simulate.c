#include "driver/simulate.h"

#include "base/cpus.h"
#include "counters/kernel/interrupt.h"
#include "driver/functions.h"
#include "sim/stream/fanout.h"

struct simulators {
    struct function_finder *functions;
    VECTOR(struct sim *) sims; // the request's own machine comes first
    const struct simulation_request *request;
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

static bool build_models(struct simulators *models, struct error *error) {
    const struct simulation_request *request = models->request;
    struct sim_options options = request->options;
    options.functions = models->functions;
    for (size_t i = 0; i <= request->other_count; i++) {
        struct sim *sim = i == 0 ? sim_new(&request->machine, &options, error)
                                 : sim_new(&request->others[i - 1], NULL, error);
        if (!sim)
            return false;
        vector_push(&models->sims, sim);
    }
    return true;
}

static void report_progress(void *context) {
    struct simulators *models = context;
    models->request->progress(sim_instructions(models->sims.items[0]), false);
}

static bool play_to_all(const struct subject *subject, const struct simulators *models,
                        struct trace_outcome *outcome, struct error *error) {
    struct stream_sink **sinks = memory_new(models->sims.count, sizeof *sinks);
    for (size_t i = 0; i < models->sims.count; i++)
        sinks[i] = sim_sink(models->sims.items[i]);
    struct fanout *fanout = fanout_new(sinks, models->sims.count, cpus_allowed());
    bool played = subject_play(subject, fanout_sink(fanout), outcome, error);
    fanout_delete(fanout);
    free(sinks);
    return played;
}

static bool play(struct simulators *models, struct trace_outcome *outcome, struct error *error) {
    const struct simulation_request *request = models->request;
    struct subject subject = request->subject;
    subject.trace.calls |= request->options.call_stacks;
    subject.trace.objects |= request->options.why;
    subject.trace.quantum = request->machine.quantum;
    if (request->progress) {
        subject.trace.tick = report_progress;
        subject.trace.context = models;
    }
    struct stream_sink *first = sim_sink(models->sims.items[0]);
    if (request->interpose)
        first = request->interpose(request->options.observer, first);
    bool played = models->sims.count == 1 ? subject_play(&subject, first, outcome, error)
                                          : play_to_all(&subject, models, outcome, error);
    if (request->progress)
        request->progress(0, true);
    return played;
}

static void make_profile(const struct simulators *models, struct simulation *simulation) {
    const struct simulation_request *request = models->request;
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
    struct simulators models = {.functions = function_finder_new(), .request = request};
    bool played = build_models(&models, error) && play(&models, &simulation->outcome, error);
    vector_each (sim, &models.sims) {
        if (!played)
            sim_delete(*sim);
        else if (sim == models.sims.items)
            simulation->result = sim_finish(*sim);
        else
            vector_push(&simulation->others, sim_finish(*sim));
    }
    vector_free(&models.sims);
    function_finder_delete(models.functions);
    if (played && !request->totals_only)
        make_profile(&models, simulation);
    return played;
}

void simulation_free(struct simulation *simulation) {
    sim_result_delete(simulation->result);
    profile_delete(simulation->profile);
    vector_each (other, &simulation->others)
        sim_result_delete(*other);
    vector_free(&simulation->others);
}
