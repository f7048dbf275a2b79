#include "tries/trial_run.h"

#include "base/cpus.h"
#include "driver/fanout.h"
#include "time_model/time_model.h"
#include "tries/remap.h"

struct trial_simulator {
    struct remap *remap;           // NULL for the program as it is
    struct time_model *time_model; // or NULL
    struct sim *sim;
};

struct trial_pass {
    const struct simulation_request *request;
    VECTOR(struct trial_simulator) simulators;
    struct fanout *fanout;
};

static struct stream_sink *add_simulator(struct trial_pass *pass, const struct relayout *relayout) {
    struct machine machine = pass->request->machine;
    bool heeds_advice = machine_mixes_pages(&machine);
    if (relayout && relayout->huge && !heeds_advice)
        machine.huge = HUGE_MADVISE;
    struct sim_options options = {.cpus = 1, .totals_only = !pass->request->time};
    struct trial_simulator simulator = {0};
    if (pass->request->time)
        simulator.time_model = time_model_new(&machine, &options);
    simulator.sim = sim_new_shared(&machine, 1, &options);
    struct stream_sink *sink = simulator.time_model
                                   ? time_model_attach(simulator.time_model, simulator.sim)
                                   : sim_sink(simulator.sim);
    if (relayout)
        simulator.remap = remap_new(relayout, heeds_advice, sink);
    vector_push(&pass->simulators, simulator);
    return relayout ? remap_sink(simulator.remap) : sink;
}

// Frees it, and gives its totals and its cost in memory.
static struct try_prediction finish(struct trial_simulator *simulator) {
    struct sim_result *result = sim_finish(simulator->sim);
    if (simulator->time_model)
        time_model_finish(simulator->time_model, result);
    struct try_prediction prediction = {.totals = result->totals};
    sim_result_delete(result);
    time_model_delete(simulator->time_model);
    if (simulator->remap) {
        struct footprint footprint = remap_footprint(simulator->remap);
        prediction.extra_bytes = (int64_t)(footprint.after - footprint.before);
        remap_delete(simulator->remap);
    }
    return prediction;
}

static void report_progress(void *context) {
    struct trial_pass *pass = context;
    fanout_flush(pass->fanout);
    pass->request->progress(sim_instructions(pass->simulators.items->sim), false);
}

static bool play(struct trial_pass *pass, const struct trace_outcome *first, struct error *error) {
    const struct simulation_request *request = pass->request;
    struct subject subject = request->subject;
    subject.trace.objects = true;
    subject.trace.code = request->time;
    subject.trace.quantum = request->machine.quantum;
    subject.trace.tick = request->progress ? report_progress : NULL;
    subject.trace.context = pass;
    struct trace_outcome outcome = {0};
    bool played = subject_play(&subject, fanout_sink(pass->fanout), &outcome, error);
    if (request->progress)
        request->progress(0, true);
    if (played && outcome.interrupted)
        return error_set(error, "the second run was cut short, so nothing was tried");
    if (played && outcome.ending.status != first->ending.status)
        return error_set(error,
                         "the program ended with status %d, and with %d when it was run again; "
                         "--try needs a program that does the same twice",
                         first->ending.status, outcome.ending.status);
    return played;
}

bool trials_run(const struct trial *trials, size_t count, const struct simulation_request *request,
                const struct trace_outcome *first, struct predictions *predictions,
                struct error *error) {
    struct trial_pass pass = {.request = request};
    VECTOR(struct stream_sink *) sinks = {0};
    for (size_t i = 0; i <= count; i++)
        vector_push(&sinks, add_simulator(&pass, i ? &trials[i - 1].relayout : NULL));
    pass.fanout = fanout_new(sinks.items, sinks.count, cpus_allowed());
    vector_free(&sinks);
    bool played = play(&pass, first, error);
    fanout_delete(pass.fanout);
    struct metrics before = finish(pass.simulators.items).totals;
    for (size_t i = 0; i < count; i++) {
        struct try_prediction prediction = finish(&pass.simulators.items[i + 1]);
        if (!played)
            continue;
        prediction.change = string_copy(trials[i].change->spelling);
        prediction.text = string_copy(trials[i].edit);
        prediction.declaration = trials[i].declaration ? string_copy(trials[i].declaration) : NULL;
        prediction.before = before;
        prediction_judge(vector_push(&predictions->all, prediction), trials[i].shared_misses);
    }
    vector_free(&pass.simulators);
    return played;
}
