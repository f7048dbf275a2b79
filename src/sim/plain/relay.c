#include "sim/plain/relay.h"

#include "sim/fleet/fleet.h"
#include "sim/plain/belt.h"
#include "sim/run/path.h"

enum {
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
    struct batch batches[BELT_BATCHES];
    struct passed *items;
    unsigned unsettled; // batches, up to LONE_BATCHES
    struct belt *belt;
    bool belt_sought;
    uint64_t sent; // batches, to the belt

    char apart[64]; // from what the first level's thread writes
    struct outcomes outcomes;
};

static struct batch *open_batch(struct relay *relay) {
    return &relay->batches[relay->sent % BELT_BATCHES];
}

// Each squad of a fleet is a lane.
static size_t lane_count(const struct sim *sim) {
    return sim->fleet ? fleet_squad_count(sim) : 1;
}

static void run_lane(struct relay *relay, size_t lane, const struct batch *batch) {
    const struct sim *sim = relay->sim;
    const struct core *core = batch->core;
    struct queue lines = {batch->start, batch->filled.lines};
    if (sim->fleet)
        fleet_pass_lines(core, lane, lines);
    if (lane + 1 < lane_count(sim))
        return;
    vector_reach(&relay->outcomes.by_tally, batch->tally_count - 1);
    struct lower_levels levels = {&core->plain_l2, &core->process->plain_l3, sim->layout.line_shift,
                                  core->why ? core : NULL};
    if (!sim->fleet)
        sim->path->pass_lines(&levels, &relay->outcomes, lines);
    sim->path->pass_pages(core->plain_stlb, &relay->outcomes,
                          (struct queue){batch->filled.pages, batch->end});
}

static void run_for_belt(void *context, size_t lane, uint64_t batch) {
    struct relay *relay = context;
    run_lane(relay, lane, &relay->batches[batch % BELT_BATCHES]);
}

static void run_here(struct relay *relay, const struct batch *batch) {
    for (size_t lane = 0; lane < lane_count(relay->sim); lane++)
        run_lane(relay, lane, batch);
}

void relay_start(struct sim *sim) {
    struct relay *relay = sim->relay = memory_new(1, sizeof *relay);
    relay->sim = sim;
    relay->items = memory_resize(NULL, (size_t)BELT_BATCHES * BATCH_ITEMS, sizeof *relay->items);
    for (size_t i = 0; i < BELT_BATCHES; i++)
        relay->batches[i].start = relay->items + i * BATCH_ITEMS;
}

void relay_end(struct sim *sim) {
    struct relay *relay = sim->relay;
    belt_delete(relay->belt);
    outcomes_end(&relay->outcomes, &sim->machine, &sim->sites->tallies);
    free(relay->items);
    free(relay);
}

static bool uses_belt(const struct relay *relay) {
    return relay->belt && relay->unsettled == LONE_BATCHES;
}

static void seek_belt(struct relay *relay) {
    size_t lanes = lane_count(relay->sim), others = relay->sim->options.cpus - 1;
    relay->belt = belt_new(lanes, lanes < others ? lanes : others, run_for_belt, relay);
    relay->belt_sought = true;
}

void relay_hand_over(struct core *core) {
    struct relay *relay = core->sim->relay;
    struct batch *batch = open_batch(relay);
    batch->end = batch->start + (uses_belt(relay) ? BATCH_ITEMS : LONE_ITEMS);
    core->cursors = (struct batch_cursors){batch->start, batch->end};
}

static struct batch *close_batch(struct core *core) {
    struct batch *batch = open_batch(core->sim->relay);
    batch->core = core;
    batch->filled = core->cursors;
    batch->tally_count = (uint32_t)core->sim->sites->tallies.small.count;
    return batch;
}

void relay_pass(struct core *core) {
    struct relay *relay = core->sim->relay;
    struct batch *batch = close_batch(core);
    if (uses_belt(relay)) {
        relay->sent++;
        belt_send(relay->belt);
    } else {
        run_here(relay, batch);
    }
    if (relay->unsettled < LONE_BATCHES && ++relay->unsettled == LONE_BATCHES &&
        !relay->belt_sought)
        seek_belt(relay);
    relay_hand_over(core);
}

void relay_settle(struct core *core) {
    struct relay *relay = core->sim->relay;
    struct batch *batch = close_batch(core);
    if (!relay->unsettled && batch->filled.lines == batch->start &&
        batch->filled.pages == batch->end)
        return;
    if (uses_belt(relay))
        belt_settle(relay->belt);
    run_here(relay, batch);
    outcomes_take_totals(&relay->outcomes, &core->sim->machine, &core->counters);
    relay->unsettled = 0;
    relay_hand_over(core);
}
