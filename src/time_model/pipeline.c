#include "time_model/pipeline.h"

#include "sim/model/addresses.h"

enum {
    RECENT_STORES = 256,
    // An instruction that starts sooner after its dispatch does not fill the scheduler.
    LEAST_UNSTARTED = 8 * CYCLE,
};

// Entries that are taken and freed in order, each with the time at which it is free again.
struct in_order_queue {
    struct line_arrival *next, *start, *end;
};

struct pipeline {
    struct pipeline_context *context;
    uint32_t thread;
    uint64_t weight;
    uint64_t dispatched, retired, drained; // the latest times; `drained` of a store
    uint64_t next_taken_branch, divider_free;
    uint64_t ready[REGISTERS];
    struct in_order_queue window, loads, stores, unstarted;
    struct line_arrival store_blame; // the latest miss that held the stores up
    struct recent_store {
        uint64_t word, time; // when its data was known
    } recent_stores[RECENT_STORES];
    // A branch is judged by the instruction that follows it.
    struct open_branch {
        uint64_t address, end, resolved;
        uint32_t site;
        enum branch_kind kind;
    } branch;
    struct branch_history history;
    struct memory_system memory;
    struct line_arrival entries[];
};

static struct in_order_queue queue_at(struct line_arrival *start, uint32_t size) {
    return (struct in_order_queue){start, start, start + size};
}

static inline void queue_push(struct in_order_queue *queue, uint64_t free_at) {
    queue->next->time = free_at;
    queue->next = queue->next + 1 == queue->end ? queue->start : queue->next + 1;
}

struct pipeline *pipeline_new(struct pipeline_context *context, uint32_t thread) {
    const struct costs *costs = &context->costs;
    size_t entries = (size_t)costs->window + costs->loads + costs->stores + costs->unstarted;
    struct pipeline *pipeline =
        memory_new(1, sizeof *pipeline + entries * sizeof(struct line_arrival));
    pipeline->context = context;
    pipeline->thread = thread;
    pipeline->window = queue_at(pipeline->entries, costs->window);
    pipeline->loads = queue_at(pipeline->window.end, costs->loads);
    pipeline->stores = queue_at(pipeline->loads.end, costs->stores);
    pipeline->unstarted = queue_at(pipeline->stores.end, costs->unstarted);
    pipeline->store_blame = (struct line_arrival){.line_wait = NO_WAIT, .page_wait = NO_WAIT};
    return pipeline;
}

void pipeline_delete(struct pipeline *pipeline) {
    free(pipeline);
}

void pipeline_set_weight(struct pipeline *pipeline, uint64_t weight) {
    pipeline->weight = weight;
}

void pipeline_pass_gap(struct pipeline *pipeline) {
    pipeline->branch.kind = BRANCH_NONE;
    prefetchers_pass_gap(&pipeline->memory.prefetchers);
}

void pipeline_note_fault(struct pipeline *pipeline, uint64_t address) {
    pipeline->memory.cleared_page = address / SMALL_PAGE;
}

static inline void charge(struct pipeline *pipeline, uint32_t site, unsigned which, uint64_t events,
                          uint64_t cost) {
    struct samples *samples = &pipeline->context->samples;
    if (!pipeline->weight)
        return;
    sample_add(&samples->sites.items[site].samples.of[which], pipeline->weight, events, cost);
    sample_add(&samples->threads.items[pipeline->thread].samples.of[which], pipeline->weight,
               events, cost);
}

// Returns what it has charged, which is nothing if there is no miss to blame.
static uint64_t charge_wait(struct pipeline *pipeline, const struct line_arrival *blamed,
                            uint64_t ticks) {
    uint64_t for_page = blamed->page_wait == NO_WAIT ? 0 : ticks * blamed->page_share / 255;
    uint64_t for_line = blamed->line_wait == NO_WAIT ? 0 : ticks - for_page;
    if (for_page)
        charge(pipeline, blamed->site, blamed->page_wait, 0, for_page);
    if (for_line)
        charge(pipeline, blamed->site, blamed->line_wait, 0, for_line);
    return for_page + for_line;
}

static void close_branch(struct pipeline *pipeline, uint64_t next) {
    const struct open_branch *branch = &pipeline->branch;
    struct pipeline_context *context = pipeline->context;
    bool missed = branch->kind == BRANCH_PREDICTED &&
                  !branch_predictor_learn(&context->predictor, &pipeline->history, branch->address,
                                          next - branch->end);
    charge(pipeline, branch->site, SAMPLED_BRANCH_MISSES, 1, missed);
    if (missed) {
        pipeline->dispatched =
            later(pipeline->dispatched, branch->resolved + context->costs.mispredict);
        uint64_t retired = later(pipeline->retired, pipeline->dispatched);
        charge(pipeline, branch->site, SAMPLED_CORE, 0, retired - pipeline->retired);
        pipeline->retired = retired;
    }
    if (next == branch->end)
        return;
    branch_history_add(&pipeline->history, branch->address, next);
    pipeline->dispatched = later(pipeline->dispatched, pipeline->next_taken_branch);
    pipeline->next_taken_branch = pipeline->dispatched + CYCLE;
}

static struct recent_store *recent_store(struct pipeline *pipeline, uint64_t address) {
    return &pipeline->recent_stores[address / 8 % RECENT_STORES];
}

// What an instruction's accesses do to its timing.
struct access_times {
    bool loads, stores;
    uint64_t if_hit;                    // when its loads would have their data if all hit
    struct line_arrival loaded, stored; // the latest lines
    uint64_t without_store_wait; // when it would have been dispatched, had stores not been held up
};

static inline void time_accesses(struct pipeline *pipeline,
                                 const struct timed_instruction *instruction,
                                 const struct operation *operation, struct access_times *times) {
    const struct costs *costs = &pipeline->context->costs;
    const struct line_access *end = instruction->accesses + instruction->access_count;
    for (const struct line_access *access = instruction->accesses; access < end; access++) {
        times->loads |= access->kind == ACCESS_LOAD;
        times->stores |= access->kind == ACCESS_STORE;
    }
    times->without_store_wait =
        later(pipeline->dispatched, times->loads ? pipeline->loads.next->time : 0);
    pipeline->dispatched =
        later(times->without_store_wait, times->stores ? pipeline->stores.next->time : 0);
    uint64_t start = later(pipeline->dispatched, later(pipeline->ready[operation->address[0]],
                                                       pipeline->ready[operation->address[1]]));
    for (const struct line_access *access = instruction->accesses; access < end; access++) {
        struct line_arrival arrival = memory_system_fetch(
            &pipeline->memory, costs, access, instruction->site, pipeline->dispatched, start);
        if (access->kind == ACCESS_PREFETCH)
            continue;
        if (access->line_wait != NO_WAIT)
            charge(pipeline, instruction->site, access->line_wait, 1, 0);
        if (access->page_wait != NO_WAIT)
            charge(pipeline, instruction->site, access->page_wait, 1, 0);
        struct line_arrival *latest =
            access->kind == ACCESS_STORE ? &times->stored : &times->loaded;
        const struct recent_store *store = recent_store(pipeline, access->address);
        if (access->kind == ACCESS_LOAD && store->word == access->address / 8) {
            // Some cores keep stack slots in registers, and forward those faster than they load.
            uint64_t forward =
                operation->in_frame ? costs->forward : later(costs->forward, costs->hit);
            times->if_hit =
                later(times->if_hit, later(start + (forward < costs->hit ? forward : costs->hit),
                                           store->time + forward));
            if (access->line_wait == NO_WAIT)
                continue;
        } else if (access->kind == ACCESS_LOAD) {
            times->if_hit = later(times->if_hit, start + costs->hit);
        }
        if (arrival.time > latest->time)
            *latest = arrival;
    }
}

// Stores leave their buffer in order, once they have retired and have their lines.
static inline void buffer_stores(struct pipeline *pipeline,
                                 const struct timed_instruction *instruction,
                                 const struct line_arrival *stored, uint64_t finished) {
    for (size_t i = 0; i < instruction->access_count; i++) {
        uint64_t address = instruction->accesses[i].address;
        if (instruction->accesses[i].kind == ACCESS_STORE)
            *recent_store(pipeline, address) = (struct recent_store){address / 8, finished};
    }
    uint64_t unhindered = later(pipeline->drained + CYCLE / 2, pipeline->retired);
    if (stored->time > unhindered)
        pipeline->store_blame = *stored;
    else if (pipeline->drained <= pipeline->retired)
        pipeline->store_blame.line_wait = pipeline->store_blame.page_wait = NO_WAIT;
    pipeline->drained = later(unhindered, stored->time);
    *pipeline->stores.next = pipeline->store_blame;
    queue_push(&pipeline->stores, pipeline->drained);
}

static inline uint64_t operands_ready(const struct pipeline *pipeline,
                                      const struct operation *operation) {
    const uint64_t *ready = pipeline->ready;
    const uint8_t *sources = operation->sources;
    uint64_t time = later(later(ready[sources[0]], ready[sources[1]]),
                          later(ready[sources[2]], ready[sources[3]]));
    if (operation->kind >= OPERATION_ATOMIC)
        time = later(time, later(pipeline->retired, pipeline->drained));
    else if (operation->kind >= OPERATION_DIVIDE)
        time = later(time, pipeline->divider_free);
    return later(time, pipeline->dispatched);
}

void pipeline_run(struct pipeline *pipeline, const struct timed_instruction *instruction) {
    const struct costs *costs = &pipeline->context->costs;
    const struct operation *operation =
        &pipeline->context->samples.sites.items[instruction->site].operation;
    if (pipeline->branch.kind)
        close_branch(pipeline, instruction->address);
    pipeline->dispatched =
        later(pipeline->dispatched + costs->slot,
              later(pipeline->window.next->time, pipeline->unstarted.next->time));
    struct access_times times = {0};
    if (instruction->access_count)
        time_accesses(pipeline, instruction, operation, &times);

    uint64_t execute = costs->execute[operation->kind];
    uint64_t start_if_hit = later(operands_ready(pipeline, operation), times.if_hit);
    uint64_t start = later(start_if_hit, times.loaded.time), finished = start + execute;
    for (size_t i = 0; i < COUNT_OF(operation->targets); i++)
        pipeline->ready[operation->targets[i]] = finished;

    uint64_t soonest = pipeline->retired + costs->slot;
    uint64_t retired_if_hit = later(soonest, start_if_hit + execute),
             retired = later(soonest, finished);
    uint64_t ticks = retired - pipeline->retired;
    if (retired > retired_if_hit)
        ticks -= charge_wait(pipeline, &times.loaded, retired - retired_if_hit);
    if (times.stores && pipeline->dispatched > later(times.without_store_wait, soonest))
        ticks -= charge_wait(pipeline, pipeline->stores.next,
                             pipeline->dispatched - later(times.without_store_wait, soonest));
    charge(pipeline, instruction->site, SAMPLED_CORE, 1, ticks);
    pipeline->retired = retired;

    queue_push(&pipeline->window, retired);
    if (times.loads)
        queue_push(&pipeline->loads, retired);
    if (times.stores)
        buffer_stores(pipeline, instruction, &times.stored, finished);
    if (!times.loads && start > pipeline->dispatched + LEAST_UNSTARTED)
        queue_push(&pipeline->unstarted, start);
    if (operation->kind >= OPERATION_ATOMIC)
        pipeline->dispatched = finished;
    else if (operation->kind >= OPERATION_DIVIDE)
        pipeline->divider_free = later(pipeline->divider_free, pipeline->dispatched) + execute / 3;
    pipeline->branch =
        (struct open_branch){instruction->address, instruction->address + instruction->length,
                             finished, instruction->site, operation->branch};
}
