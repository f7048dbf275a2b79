// The model as a stream_sink: its start, its end, and the events in between.
#include "sim/sim.h"

#include "base/cpus.h"
#include "sim/fleet/fleet.h"
#include "sim/memory/pages.h"
#include "sim/memory/watch.h"
#include "sim/model/core.h"
#include "sim/run/blocks.h"
#include "sim/run/path.h"
#include "sim/run/work.h"
#include "sim/threads.h"
#include "sim/why/calls.h"
#include "sim/why/why.h"

static struct sim *sim_of(struct stream_sink *sink) {
    return (struct sim *)sink;
}

static void replace_text(char **text, const char *by) {
    free(*text);
    *text = string_copy(by ? by : "");
}

static void on_memory_event(struct core *core, const struct stream_event *event) {
    if (core->process->pages)
        pages_event(core->process, event);
    if (core->why)
        why_event(core, event);
}

static void on_thread_event(struct core *core, const struct stream_event *event) {
    struct sim *sim = core->sim;
    switch (event->kind) {
    case STREAM_REGION_ENTER:
    case STREAM_REGION_LEAVE:
        blocks_settle(core);
        sim->result->region_entries += event->kind == STREAM_REGION_ENTER;
        threads_set_counting(core, event->kind == STREAM_REGION_ENTER || !sim->result->region);
        break;
    case STREAM_EXEC:
    case STREAM_CALL:
    case STREAM_RETURN:
        if (core->call_stack || event->kind == STREAM_EXEC)
            blocks_settle(core);
        if (core->call_stack)
            calls_event(core, event);
        if (event->kind == STREAM_EXEC && sim->watches)
            watch_exec(core);
        if (event->kind == STREAM_EXEC)
            on_memory_event(core, event);
        break;
    case STREAM_OBJECT:
    case STREAM_OBJECT_END:
    case STREAM_HUGE_PAGES:
    case STREAM_SMALL_PAGES:
        if (core->why)
            why_event(core, event);
        break;
    default:
        on_memory_event(core, event);
    }
}

static void start_region(struct sim *sim, const char *name) {
    replace_text(&sim->result->region, name);
    blocks_settle_all(sim);
    vector_each (thread, &sim->threads)
        if (thread->core)
            threads_set_counting(thread->core, false);
}

static void add_module(struct sim *sim, const struct stream_event *event) {
    replace_text(vector_reach(&sim->result->modules, event->module), event->path);
}

static void on_event(struct stream_sink *sink, const struct stream_event *event) {
    struct sim *sim = sim_of(sink);
    if (event->kind == STREAM_MODULE)
        add_module(sim, event);
    else if (event->kind == STREAM_REGION)
        start_region(sim, event->path);
    else if (event->kind == STREAM_THREAD_START)
        threads_start(sim, event->thread, event->process, event->parent);
    else if (event->kind == STREAM_THREAD_END)
        threads_end(sim, event->thread);
    else
        on_thread_event(threads_select(sim, event->thread), event);
}

static void on_step(struct stream_sink *sink, uint32_t thread, const struct stream_step *step) {
    work_step(threads_select(sim_of(sink), thread), step);
}

static void on_define(struct stream_sink *sink, const struct stream_block *block) {
    blocks_define(sim_of(sink), block);
}

static void on_forget(struct stream_sink *sink, uint32_t number) {
    blocks_forget(sim_of(sink), number);
}

static const uint64_t *on_records(struct stream_sink *sink, uint32_t thread, const uint64_t *words,
                                  const uint64_t *end) {
    return work_records(threads_select(sim_of(sink), thread), words, end);
}

static const struct path *path_of(enum sim_path which) {
    if (which != SIM_PATH_BEST)
        return which == SIM_PATH_PORTABLE ? &path_portable : path_vector(which);
    for (which = SIM_PATHS - 1; which > SIM_PATH_PORTABLE; which--)
        if (path_vector(which))
            return path_vector(which);
    return &path_portable;
}

bool sim_path_available(enum sim_path path) {
    return path_of(path);
}

struct sim *sim_new(const struct machine *machine, const struct sim_options *options,
                    struct error *error) {
    struct sim_options chosen = options ? *options : (struct sim_options){0};
    chosen.cpus = chosen.cpus ? chosen.cpus : cpus_allowed();
    if (!machine_validate(machine, error))
        return NULL;
    if (!sim_path_available(chosen.path)) {
        error_format(error, "this CPU lacks the vector instructions that were asked for");
        return NULL;
    }
    struct sim *sim = memory_new(1, sizeof *sim);
    sim->sink = (struct stream_sink){on_event, on_step, on_define, on_forget, on_records};
    sim->machine = machine_with_tlbs(*machine);
    sim->options = chosen;
    sim->layout = layout_of(&sim->machine, &chosen);
    sim->path = path_of(chosen.path);
    sim->sites = sites_new();
    sim->result = memory_new(1, sizeof *sim->result);
    sim->result->machine = *machine;
    sim->result->why = chosen.why;
    if (chosen.why)
        why_start(sim);
    if (chosen.observer)
        sim->observed_counters = counters_of_metric(chosen.observer->metric, machine);
    if (chosen.watch_words)
        sim->watches = watches_new(&chosen);
    if (chosen.call_stacks)
        sim->call_tree = call_tree_new(sim->result);
    if (sim->layout.plain)
        relay_start(sim);
    blocks_start(sim);
    return sim;
}

struct sim *sim_new_fleet(const struct machine *machines, size_t count,
                          const struct sim_options *options, struct error *error) {
    struct machine front = fleet_front(machines, count);
    struct sim *sim = sim_new(&front, options, error);
    if (sim)
        fleet_start(sim, machines, count);
    return sim;
}

struct stream_sink *sim_sink(struct sim *sim) {
    return &sim->sink;
}

uint64_t sim_instructions(struct sim *sim) {
    blocks_settle_all(sim);
    return sim->instructions;
}

static int compare_fault_ranges(const void *a, const void *b) {
    const struct sim_fault_range *left = a, *right = b;
    if (left->process != right->process)
        return left->process < right->process ? -1 : 1;
    return left->start < right->start ? -1 : left->start > right->start;
}

static void finish_threads(struct sim *sim) {
    struct sim_result *result = sim->result;
    for (uint32_t number = 0; number < sim->threads.count; number++) {
        threads_end(sim, number);
        const struct thread_record *record = &sim->threads.items[number];
        struct sim_thread *thread =
            vector_push(&result->threads, (struct sim_thread){.process = record->process});
        counters_to_metrics(&record->counters, &result->machine, &thread->totals);
        metrics_add(&result->totals, &thread->totals);
    }
    vector_free(&sim->threads);
    vector_free(&sim->processes);
    vector_sort(&result->fault_ranges, compare_fault_ranges);
}

struct sim_result *sim_finish(struct sim *sim) {
    struct sim_result *result = sim->result;
    finish_threads(sim);
    blocks_end(sim);
    if (sim->relay)
        relay_end(sim);
    if (sim->fleet)
        fleet_finish(sim);
    if (sim->why)
        why_finish(sim);
    if (sim->call_tree)
        call_tree_finish(sim);
    if (sim->watches)
        watches_finish(sim->watches, result);
    sites_close(sim->sites);
    result->sites = sim->sites;
    result->site_count = sim->sites->all.count;
    free(sim);
    return result;
}

void sim_delete(struct sim *sim) {
    if (sim)
        sim_result_delete(sim_finish(sim));
}
