#include "time_model/pipeline.h"

#include "sim/cache/lanes.h"
#include "sim/model/addresses.h"

enum {
    RECENT_STORES = 512,
    LARGEST_FRAMES = 1 << 20, // bytes from the stack pointer
    // An instruction that starts sooner after its dispatch does not fill the scheduler.
    LEAST_UNSTARTED = 8 * CYCLE,
};

// When something happens, and when it would if every access hit.
struct moment {
    uint64_t real, ideal;
};

// Entries that are taken and freed in order, each with the moment at which it is free again.
struct in_order_queue {
    struct moment *next, *start, *end;
};

struct pipeline {
    struct pipeline_context *context;
    uint64_t weight;
    uint64_t stack;                             // the latest address that the stack pointer gave
    struct cost_samples samples;                // of the thread
    struct moment dispatched, retired, drained; // the latest of each; `drained` of a store
    struct moment fetched; // when the front end has done with the instructions so far
    uint64_t since_taken;  // ticks of the instructions since the last taken branch
    struct moment arithmetic_free, access_free, divider_free;
    struct in_order_queue window, loads, stores, unstarted;
    uint64_t waited; // the most that retirement has been behind the ideal
    // The latest miss that held up retirement, and the latest that held up the stores.
    struct line_arrival blamed, blamed_store;
    // A branch is judged by the instruction that follows it.
    struct open_branch {
        enum branch_kind kind;
        uint32_t site;
        uint64_t address, end;
        struct moment resolved;
    } branch;
    struct branch_history history;
    struct moment ready[REGISTERS];
    struct recent_store {
        uint64_t address;
        struct moment known; // its data
    } recent_stores[RECENT_STORES];
    struct memory_system memory;
    struct moment entries[];
};

INLINE struct moment last_of(struct moment a, struct moment b) {
    return (struct moment){later(a.real, b.real), later(a.ideal, b.ideal)};
}

INLINE struct moment after(struct moment moment, uint64_t ticks) {
    return (struct moment){moment.real + ticks, moment.ideal + ticks};
}

static struct in_order_queue queue_at(struct moment *start, uint32_t size) {
    return (struct in_order_queue){start, start, start + size};
}

INLINE void queue_push(struct in_order_queue *queue, struct moment free_at) {
    *queue->next = free_at;
    queue->next = queue->next + 1 == queue->end ? queue->start : queue->next + 1;
}

struct pipeline *pipeline_new(struct pipeline_context *context) {
    const struct costs *costs = &context->costs;
    size_t entries = (size_t)costs->window + costs->loads + costs->stores + costs->unstarted;
    struct pipeline *pipeline = memory_new(1, sizeof *pipeline + entries * sizeof(struct moment));
    pipeline->context = context;
    pipeline->window = queue_at(pipeline->entries, costs->window);
    pipeline->loads = queue_at(pipeline->window.end, costs->loads);
    pipeline->stores = queue_at(pipeline->loads.end, costs->stores);
    pipeline->unstarted = queue_at(pipeline->stores.end, costs->unstarted);
    pipeline->blamed.line_wait = pipeline->blamed.page_wait = NO_WAIT;
    pipeline->blamed_store = pipeline->blamed;
    return pipeline;
}

struct cost_samples pipeline_finish(struct pipeline *pipeline) {
    struct cost_samples samples = pipeline->samples;
    free(pipeline);
    return samples;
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

INLINE void charge_site(struct pipeline *pipeline, uint32_t site, unsigned which, uint64_t events,
                        uint64_t cost) {
    uint64_t weight = pipeline->weight;
    if (!weight)
        return;
    sample_add(&pipeline->context->samples.sites.items[site].samples.of[which], weight, events,
               cost);
    sample_add(&pipeline->samples.of[which], weight, events, cost);
}

static void charge_wait(struct pipeline *pipeline, uint64_t ticks) {
    const struct line_arrival *blamed = &pipeline->blamed;
    uint64_t for_page =
        blamed->line_wait == NO_WAIT ? ticks : ticks * blamed->page_share / UINT16_MAX;
    if (blamed->page_wait != NO_WAIT)
        charge_site(pipeline, blamed->site, SAMPLED_WAIT + blamed->page_wait, 0, for_page);
    if (blamed->line_wait != NO_WAIT)
        charge_site(pipeline, blamed->site, SAMPLED_WAIT + blamed->line_wait, 0, ticks - for_page);
}

INLINE void retire(struct pipeline *pipeline, uint32_t site, uint64_t instructions,
                   struct moment retired) {
    charge_site(pipeline, site, SAMPLED_CORE, instructions,
                retired.ideal - pipeline->retired.ideal);
    pipeline->retired = retired;
    if (retired.real <= retired.ideal + pipeline->waited)
        return;
    charge_wait(pipeline, retired.real - retired.ideal - pipeline->waited);
    pipeline->waited = retired.real - retired.ideal;
}

static void close_branch(struct pipeline *pipeline, uint64_t next) {
    struct open_branch *branch = &pipeline->branch;
    struct pipeline_context *context = pipeline->context;
    enum branch_kind kind = branch->kind;
    bool missed =
        kind >= BRANCH_INDIRECT && !branch_predictor_learn(&context->predictor, &pipeline->history,
                                                           branch->address, next - branch->end);
    branch->kind = BRANCH_NONE;
    charge_site(pipeline, branch->site, SAMPLED_BRANCH_MISSES, 1, missed);
    if (missed) {
        pipeline->dispatched =
            last_of(pipeline->dispatched, after(branch->resolved, context->costs.mispredict));
        retire(pipeline, branch->site, 0, last_of(pipeline->retired, pipeline->dispatched));
    }
    if (next == branch->end)
        return;
    branch_history_add(&pipeline->history, branch->address, next);
    // A taken branch ends a cycle's fetch, and one that leaves its function takes two.
    uint64_t cycles = (pipeline->since_taken + CYCLE - 1) / CYCLE;
    cycles = later(cycles, kind == BRANCH_CALL || kind == BRANCH_INDIRECT ? 2 : 1);
    pipeline->dispatched = last_of(pipeline->dispatched, after(pipeline->fetched, cycles * CYCLE));
    pipeline->fetched = pipeline->dispatched;
    pipeline->since_taken = 0;
}

// Returns when an instruction that has just been dispatched can have one of some units.
INLINE struct moment claim(const struct pipeline *pipeline, struct moment *free_at,
                           uint64_t interval) {
    struct moment turn = last_of(*free_at, pipeline->dispatched);
    *free_at = after(turn, interval);
    return turn;
}

static struct recent_store *recent_store(struct pipeline *pipeline, uint64_t address) {
    return &pipeline->recent_stores[(address * 0x9e3779b97f4a7c15 >> 40) % RECENT_STORES];
}

// `start` is when its address is known.
INLINE struct line_arrival fetch(struct pipeline *pipeline, uint32_t site,
                                 const struct line_access *access, struct moment start) {
    if (access->line_wait != NO_WAIT && access->kind != ACCESS_PREFETCH)
        charge_site(pipeline, site, SAMPLED_WAIT + access->line_wait, 1, 0);
    if (access->page_wait != NO_WAIT && access->kind != ACCESS_PREFETCH)
        charge_site(pipeline, site, SAMPLED_WAIT + access->page_wait, 1, 0);
    return memory_system_fetch(&pipeline->memory, &pipeline->context->costs, access, site,
                               pipeline->dispatched.real, start.real);
}

// Optimised code uses the frame pointer for any data.
static bool is_stack_slot(const struct pipeline *pipeline, const struct operation *operation,
                          uint64_t address) {
    return operation->base == BASE_STACK ||
           (operation->base == BASE_FRAME &&
            address - pipeline->stack + LARGEST_FRAMES < 2 * LARGEST_FRAMES);
}

// Returns when it has its data.
INLINE struct moment load(struct pipeline *pipeline, uint32_t site,
                          const struct operation *operation, const struct line_access *access,
                          struct moment start) {
    const struct costs *costs = &pipeline->context->costs;
    struct line_arrival arrival = fetch(pipeline, site, access, start);
    const struct recent_store *store = recent_store(pipeline, access->address);
    struct moment loaded = after(start, costs->hit);
    if (store->address == access->address) {
        // Some cores keep stack slots in registers, and forward those faster than they load.
        bool is_renamed =
            is_stack_slot(pipeline, operation, access->address) && costs->forward < costs->hit;
        loaded = is_renamed
                     ? after(last_of(start, store->known), costs->forward)
                     : last_of(loaded, after(store->known, later(costs->forward, costs->hit)));
        if (access->line_wait == NO_WAIT)
            return loaded;
    }
    if (arrival.time <= loaded.real)
        return loaded;
    if (arrival.time > pipeline->retired.real || !pipeline->blamed.time)
        pipeline->blamed = arrival;
    return (struct moment){arrival.time, loaded.ideal};
}

// Stores leave their buffer in order, once they have retired and have their lines.
INLINE void store(struct pipeline *pipeline, uint32_t site, const struct line_access *access,
                  struct moment start, struct moment known) {
    struct line_arrival arrival = fetch(pipeline, site, access, start);
    *recent_store(pipeline, access->address) = (struct recent_store){access->address, known};
    pipeline->drained = last_of(after(pipeline->drained, CYCLE / 2), pipeline->retired);
    if (arrival.time > pipeline->drained.real) {
        pipeline->drained.real = arrival.time;
        pipeline->blamed_store = arrival;
    }
    queue_push(&pipeline->stores, pipeline->drained);
}

// For what cannot go on until the stores have drained so far.
INLINE struct moment await_stores(struct pipeline *pipeline, struct moment now,
                                  struct moment drained) {
    if (drained.real > later(now.real, pipeline->retired.real) && pipeline->blamed_store.time)
        pipeline->blamed = pipeline->blamed_store;
    return last_of(now, drained);
}

// Returns when its address is known.
INLINE struct moment dispatch_accesses(struct pipeline *pipeline,
                                       const struct timed_instruction *instruction,
                                       const struct operation *operation) {
    if (operation->base == BASE_STACK)
        pipeline->stack = instruction->accesses[instruction->access_count - 1].address;
    for (size_t i = 0; i < instruction->access_count; i++)
        if (instruction->accesses[i].kind == ACCESS_STORE)
            pipeline->dispatched =
                await_stores(pipeline, pipeline->dispatched, *pipeline->stores.next);
        else
            pipeline->dispatched = last_of(pipeline->dispatched, *pipeline->loads.next);
    return last_of(
        claim(pipeline, &pipeline->access_free, pipeline->context->costs.access_slot),
        last_of(pipeline->ready[operation->address[0]], pipeline->ready[operation->address[1]]));
}

// Returns when an operation that needs more than its operands can start.
static struct moment claim_core(struct pipeline *pipeline, enum operation_kind kind,
                                struct moment start) {
    uint64_t execute = pipeline->context->costs.execute[kind];
    if (kind < OPERATION_ATOMIC)
        return last_of(start, claim(pipeline, &pipeline->divider_free, execute / 3));
    start = await_stores(pipeline, last_of(start, pipeline->retired), pipeline->drained);
    if (kind == OPERATION_SERIALISING)
        pipeline->dispatched = after(start, execute);
    return start;
}

void pipeline_run(struct pipeline *pipeline, const struct timed_instruction *instruction) {
    const struct costs *costs = &pipeline->context->costs;
    uint32_t site = instruction->site;
    const struct operation *operation = &pipeline->context->samples.sites.items[site].operation;
    const struct line_access *accesses = instruction->accesses;
    const struct moment *ready = pipeline->ready;
    if (pipeline->branch.kind)
        close_branch(pipeline, instruction->address);
    pipeline->dispatched = last_of(after(pipeline->dispatched, costs->slot),
                                   last_of(*pipeline->window.next, *pipeline->unstarted.next));
    pipeline->since_taken += costs->slot;
    struct moment addressed = {0};
    if (instruction->access_count)
        addressed = dispatch_accesses(pipeline, instruction, operation);

    struct moment start = last_of(
        pipeline->dispatched, last_of(ready[operation->sources[0]], ready[operation->sources[1]]));
    for (size_t i = 2; i < COUNT_OF(operation->sources) && operation->sources[i]; i++)
        start = last_of(start, ready[operation->sources[i]]);
    for (size_t i = 0; i < instruction->access_count; i++)
        if (accesses[i].kind == ACCESS_LOAD)
            start = last_of(start, load(pipeline, site, operation, &accesses[i], addressed));
    if (operation->kind >= OPERATION_DIVIDE)
        start = claim_core(pipeline, operation->kind, start);
    else if (operation->kind != OPERATION_MOVE && !operation->branch)
        start = last_of(start, claim(pipeline, &pipeline->arithmetic_free, costs->arithmetic_slot));
    struct moment finished = after(start, costs->execute[operation->kind]);
    for (size_t i = 0; i < COUNT_OF(operation->targets); i++)
        pipeline->ready[operation->targets[i]] = finished;

    retire(pipeline, site, 1,
           last_of(after(pipeline->retired, costs->slot), last_of(finished, addressed)));
    queue_push(&pipeline->window, pipeline->retired);
    for (size_t i = 0; i < instruction->access_count; i++) {
        if (accesses[i].kind == ACCESS_STORE) {
            store(pipeline, site, &accesses[i], addressed, finished);
            continue;
        }
        if (accesses[i].kind == ACCESS_PREFETCH)
            fetch(pipeline, site, &accesses[i], addressed);
        queue_push(&pipeline->loads, pipeline->retired);
    }
    if (!instruction->access_count && start.real > pipeline->dispatched.real + LEAST_UNSTARTED)
        queue_push(&pipeline->unstarted, start);
    if (operation->branch)
        pipeline->branch =
            (struct open_branch){operation->branch, site, instruction->address,
                                 instruction->address + instruction->length, finished};
}
