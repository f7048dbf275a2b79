#include "sim/plain/relay.h"

#include "base/cpus.h"
#include "base/thread.h"
#include "sim/fleet/fleet.h"
#include "sim/run/path.h"

#include <sched.h>

enum {
    BATCHES = 16,
    BATCH_ITEMS = 4096,
    // Alone, one small batch stays in the host's first level.
    LONE_ITEMS = 512,
    // A thread pays only once there have been this many misses with no need to settle.
    LONE_BATCHES = 128,
};

struct batch {
    struct core *core;
    struct passed *start, *end;
    struct batch_cursors filled;
    uint32_t tally_count;
};

struct relay {
    struct sim *sim;
    struct batch batches[BATCHES];
    bool may_use_thread, has_thread;
    unsigned unsettled; // batches, up to LONE_BATCHES
    struct passed *items;
    pthread_t thread;

    pthread_mutex_t lock;
    pthread_cond_t has_work, has_done;
    uint64_t passed, done; // batches, by the thread
    uint64_t awaited;      // the value of `done` that is waited for
    int senders_cpu;
    bool ending;

    char apart[64]; // from what the first level's thread writes
    struct outcomes outcomes;
};

static struct batch *open_batch(struct relay *relay) {
    return &relay->batches[relay->passed % BATCHES];
}

static void run_batch(struct relay *relay, const struct batch *batch) {
    vector_reach(&relay->outcomes.by_tally, batch->tally_count - 1);
    const struct sim *sim = relay->sim;
    const struct core *core = batch->core;
    struct queue lines = {batch->start, batch->filled.lines};
    struct lower_levels levels = {&core->plain_l2, &core->process->plain_l3, sim->layout.line_shift,
                                  core->why ? core : NULL};
    if (sim->fleet)
        fleet_pass_lines(core, lines);
    else
        sim->path->pass_lines(&levels, &relay->outcomes, lines);
    sim->path->pass_pages(core->plain_stlb, &relay->outcomes,
                          (struct queue){batch->filled.pages, batch->end});
}

static void *work(void *argument) {
    struct relay *relay = argument;
    pthread_mutex_lock(&relay->lock);
    while (!relay->ending) {
        if (relay->done == relay->passed) {
            pthread_cond_wait(&relay->has_work, &relay->lock);
            continue;
        }
        int senders_cpu = relay->senders_cpu;
        pthread_mutex_unlock(&relay->lock);
        cpus_leave(senders_cpu);
        run_batch(relay, &relay->batches[relay->done % BATCHES]);
        pthread_mutex_lock(&relay->lock);
        if (++relay->done == relay->awaited)
            pthread_cond_signal(&relay->has_done);
    }
    pthread_mutex_unlock(&relay->lock);
    return NULL;
}

// With the lock held.
static void await(struct relay *relay, uint64_t done) {
    relay->awaited = done;
    pthread_cond_signal(&relay->has_work);
    while (relay->done < done)
        pthread_cond_wait(&relay->has_done, &relay->lock);
}

void relay_start(struct sim *sim) {
    struct relay *relay = sim->relay = memory_new(1, sizeof *relay);
    relay->sim = sim;
    relay->may_use_thread = !sim->options.one_cpu && cpus_allowed() > 1;
    relay->items = memory_resize(NULL, (size_t)BATCHES * BATCH_ITEMS, sizeof *relay->items);
    for (size_t i = 0; i < BATCHES; i++)
        relay->batches[i].start = relay->items + i * BATCH_ITEMS;
    pthread_mutex_init(&relay->lock, NULL);
    pthread_cond_init(&relay->has_work, NULL);
    pthread_cond_init(&relay->has_done, NULL);
}

void relay_end(struct sim *sim) {
    struct relay *relay = sim->relay;
    if (relay->has_thread) {
        pthread_mutex_lock(&relay->lock);
        relay->ending = true;
        pthread_cond_signal(&relay->has_work);
        pthread_mutex_unlock(&relay->lock);
        pthread_join(relay->thread, NULL);
    }
    outcomes_end(&relay->outcomes, &sim->machine, &sim->sites->tallies);
    free(relay->items);
    free(relay);
}

static bool uses_thread(const struct relay *relay) {
    return relay->has_thread && relay->unsettled == LONE_BATCHES;
}

void relay_hand_over(struct core *core) {
    struct relay *relay = core->sim->relay;
    struct batch *batch = open_batch(relay);
    batch->end = batch->start + (uses_thread(relay) ? BATCH_ITEMS : LONE_ITEMS);
    core->cursors = (struct batch_cursors){batch->start, batch->end};
}

static struct batch *close_batch(struct core *core) {
    struct batch *batch = open_batch(core->sim->relay);
    batch->core = core;
    batch->filled = core->cursors;
    batch->tally_count = (uint32_t)core->sim->sites->tallies.small.count;
    return batch;
}

// Each side sleeps until half of the batches are ready for it, since waking it is slow.
static void pass_to_thread(struct relay *relay) {
    pthread_mutex_lock(&relay->lock);
    relay->senders_cpu = sched_getcpu();
    uint64_t waiting = ++relay->passed - relay->done;
    if (waiting == BATCHES)
        await(relay, relay->passed - BATCHES / 2);
    pthread_mutex_unlock(&relay->lock);
    if (waiting == BATCHES / 2)
        pthread_cond_signal(&relay->has_work);
}

void relay_pass(struct core *core) {
    struct relay *relay = core->sim->relay;
    struct batch *batch = close_batch(core);
    if (uses_thread(relay))
        pass_to_thread(relay);
    else
        run_batch(relay, batch);
    if (relay->unsettled < LONE_BATCHES && ++relay->unsettled == LONE_BATCHES &&
        relay->may_use_thread && !relay->has_thread)
        relay->may_use_thread = relay->has_thread = thread_start(&relay->thread, work, relay) == 0;
    relay_hand_over(core);
}

void relay_settle(struct core *core) {
    struct relay *relay = core->sim->relay;
    struct batch *batch = close_batch(core);
    if (!relay->unsettled && batch->filled.lines == batch->start &&
        batch->filled.pages == batch->end)
        return;
    if (uses_thread(relay)) {
        pthread_mutex_lock(&relay->lock);
        await(relay, relay->passed);
        pthread_mutex_unlock(&relay->lock);
    }
    run_batch(relay, batch);
    outcomes_take_totals(&relay->outcomes, &core->sim->machine, &core->counters);
    relay->unsettled = 0;
    relay_hand_over(core);
}
