#include "sim/threads.h"

#include "sim/fleet/fleet.h"
#include "sim/memory/pages.h"
#include "sim/model/coherence.h"
#include "sim/model/core.h"
#include "sim/run/blocks.h"
#include "sim/why/calls.h"
#include "sim/why/why.h"

static struct core *core_of(const struct sim *sim, uint32_t thread) {
    return thread < sim->threads.count ? sim->threads.items[thread].core : NULL;
}

static struct process *start_process(struct sim *sim, uint32_t number, struct process *parent) {
    struct process *process = memory_new(1, sizeof *process);
    process->number = number;
    process_build(process, sim);
    if (sim->options.page_faults || sim->watches || sim->machine.zero_page)
        pages_start(process, parent);
    if (sim->why)
        why_process_start(sim, process, parent);
    if (sim->fleet)
        fleet_process_start(sim, process);
    return sim->processes.items[number] = process;
}

static void end_process(struct sim *sim, struct process *process) {
    if (process->pages)
        pages_end(process, sim->result);
    if (process->why)
        why_process_end(sim, process);
    if (process->squads)
        fleet_process_end(sim, process);
    process_dismantle(process);
    vector_free(&process->cores);
    sim->processes.items[process->number] = NULL;
    free(process);
}

void threads_start(struct sim *sim, uint32_t thread, uint32_t process_number, uint32_t parent) {
    if (core_of(sim, thread))
        return;
    blocks_settle_shared(sim);
    struct process *process = *vector_reach(&sim->processes, process_number);
    struct core *forker = process ? NULL : core_of(sim, parent);
    if (!process)
        process = start_process(sim, process_number, forker ? forker->process : NULL);

    struct core *core = core_new(sim, process);
    core->thread = thread;
    core->tally_mask = sim->result->region ? 0 : UINT32_MAX;
    if (sim->fleet)
        fleet_core_start(core);
    vector_push(&process->cores, core);
    coherence_joined(core);
    if (sim->why)
        why_core_start(core);
    if (sim->call_tree)
        calls_start(core, forker);
    struct thread_record *record = vector_reach(&sim->threads, thread);
    record->core = core;
    record->process = process_number;
}

struct core *threads_switch(struct sim *sim, uint32_t thread) {
    threads_start(sim, thread, 0, thread);
    blocks_settle_shared(sim);
    sim->current = core_of(sim, thread);
    if (sim->relay)
        relay_hand_over(sim->current);
    return sim->current;
}

void threads_set_counting(struct core *core, bool counting) {
    if (counting == (core->tally_mask != 0))
        return;
    if (core->why)
        why_cross_region(core);
    if (counting)
        core->counters = core->counters_at_leave;
    else
        core->counters_at_leave = core->counters;
    core->tally_mask = counting ? UINT32_MAX : 0;
}

static void leave_process(struct core *core) {
    struct process *process = core->process;
    size_t kept = 0;
    vector_each (each, &process->cores)
        if (*each != core)
            process->cores.items[kept++] = *each;
    process->cores.count = kept;
    coherence_left(process);
    if (!kept)
        end_process(core->sim, process);
}

void threads_end(struct sim *sim, uint32_t thread) {
    struct core *core = core_of(sim, thread);
    if (!core)
        return;
    blocks_settle(core);
    sim->current = NULL;
    struct thread_record *record = &sim->threads.items[thread];
    const struct counters *counted = core->tally_mask ? &core->counters : &core->counters_at_leave;
    for (unsigned counter = 0; counter < COUNTERS; counter++)
        record->counters.count[counter] += counted->count[counter];
    record->core = NULL;
    if (core->why)
        why_core_end(core);
    if (core->call_stack)
        calls_end(core);
    if (core->squads)
        fleet_core_end(core);
    leave_process(core);
    core_delete(core);
}
