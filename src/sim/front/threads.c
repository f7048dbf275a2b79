#include "sim/front/threads.h"

#include "sim/front/coherence.h"
#include "sim/front/compiler.h"
#include "sim/front/contents.h"

static struct core *core_of(const struct threads *threads, uint32_t thread) {
    return thread < threads->all.count ? threads->all.items[thread].core : NULL;
}

static struct process *start_process(struct threads *threads, uint32_t number,
                                     struct process *parent) {
    struct front_end *front = threads->front;
    struct process *process = memory_new(1, sizeof *process);
    process->number = number;
    process->watches = number == 0 ? threads->watches : NULL;
    if (front->tracks_pages)
        process->pages = pages_new(&front->machine, parent ? parent->pages : NULL);
    if (front->tracks_pages && parent)
        vector_each (core, &parent->cores)
            core_drop_predictions(*core);
    if (front->why)
        process->why = why_process_new(front->why, number, parent ? parent->why : NULL);
    if (front->why && front->layout.huge_mask)
        process->why->mixed_pages = process->pages;
    return front->processes.items[number] = process;
}

static void end_process(struct threads *threads, struct process *process) {
    if (process->pages)
        pages_finish(process->pages, process->number, threads->result);
    if (process->why)
        why_process_finish(process->why);
    map_free(&process->shared_lines);
    vector_free(&process->cores);
    threads->front->processes.items[process->number] = NULL;
    free(process);
}

static void note_second_thread(struct front_end *front) {
    front->has_threads = true;
    compiler_forget_code(front->compiler);
}

void threads_start(struct threads *threads, uint32_t thread, uint32_t process_number,
                   uint32_t parent) {
    struct front_end *front = threads->front;
    if (core_of(threads, thread))
        return;
    struct process *process = *vector_reach(&front->processes, process_number);
    struct core *forker = process ? NULL : core_of(threads, parent);
    if (!process)
        process = start_process(threads, process_number, forker ? forker->process : NULL);

    struct core *core = core_new(front, process);
    core->thread = thread;
    core->known_pages = process->pages ? pages_known(process->pages) : NULL;
    vector_push(&process->cores, core);
    coherence_joined(core);
    if (process->directory && !front->has_threads)
        note_second_thread(front);
    if (front->why)
        core->why =
            why_thread_new(process->why, thread,
                           core->l1[SIDE_FETCH].cache.memory ? core->l1[SIDE_FETCH].cache.first_slot
                                                             : front->layout.used_slots);
    core->call_stack = forker ? forker->call_stack : (struct call_stack){.table = front->stacks};
    core->call_stack.row = 0;
    threads_set_counting(core, !threads->result->region);
    struct thread_record *record = vector_reach(&threads->all, thread);
    record->core = core;
    record->process = process_number;
}

struct core *threads_switch(struct threads *threads, uint32_t thread) {
    struct front_end *front = threads->front;
    threads_start(threads, thread, 0, thread);
    struct core *core = core_of(threads, thread);
    if (front->current && !front->current->counting != !core->counting)
        blocks_settle_shared(front);
    front->current = core;
    core_prepare_queue(core);
    return core;
}

void threads_set_counting(struct core *core, bool counting) {
    blocks_settle(core);
    if (!counting)
        contents_report(core);
    if (core->why)
        why_set_counting(core->why, counting);
    core->call_stack.function = NO_FUNCTION;
    core->counting = counting ? &core->totals : NULL;
    if (core == core->front->current)
        core_prepare_queue(core);
}

static void leave_process(struct core *core) {
    struct process *process = core->process;
    size_t kept = 0;
    vector_each (each, &process->cores)
        if (*each != core)
            process->cores.items[kept++] = *each;
    process->cores.count = kept;
    coherence_left(core);
}

void threads_end(struct threads *threads, uint32_t thread) {
    struct front_end *front = threads->front;
    struct core *core = core_of(threads, thread);
    if (!core)
        return;
    blocks_settle(core);
    contents_report(core);
    if (front->stacks)
        calls_enter_row(&core->call_stack, 0);
    miss_queue_drain(&front->queue);
    front->current = NULL;
    struct thread_record *record = &threads->all.items[thread];
    record->core = NULL;
    totals_read(&core->totals, &record->counters);
    totals_read(&core->totals, &threads->front_counters);
    back_thread_count(core->back, 0, &record->counters);
    for (size_t i = 0; i < threads->of_back.count; i++)
        back_thread_count(core->back, i, &threads->of_back.items[i]);
    if (core->why)
        why_thread_finish(core->why, threads->all.count);
    leave_process(core);
    struct process *process = core->process;
    core_delete(core);
    if (!process->cores.count)
        end_process(threads, process);
}
