#include "sim/fleet/members.h"
#include "sim/model/core.h"
#include "sim/run/path.h"

#include <string.h>

enum {
    MOST_FILTER_SETS = 128, // which leaves the front a usual machine
    MISSES_AT_ONCE = 256,   // so that the queues stay in the host's caches
    QUEUE_ITEMS = 2 * MISSES_AT_ONCE + 4,
};
_Static_assert((int)SIM_MOST_IN_FLEET <= (int)SHARED_L1_MOST_CACHES, "each may have its own L1");

static bool can_be_member(const struct machine *machine) {
    const struct machine_cache *l1d = &machine->caches[LEVEL_L1D];
    struct machine simulated = machine_with_tlbs(*machine);
    bool can = machine_has_cache(machine, LEVEL_L1I) && machine_has_cache(machine, LEVEL_L1D) &&
               machine_cache_ways(l1d) <= SHARED_L1_MOST_WAYS &&
               layout_of(&simulated, &(struct sim_options){0}).plain;
    for (enum cache_level level = 0; level < CACHE_LEVELS; level++)
        can &= !machine_has_cache(machine, level) || machine->caches[level].line == l1d->line;
    return can;
}

bool sim_can_be_fleet(const struct machine *a, const struct machine *b) {
    const struct machine_cache *a_l1i = &a->caches[LEVEL_L1I], *b_l1i = &b->caches[LEVEL_L1I];
    return can_be_member(a) && can_be_member(b) && machine_same_tlbs(a, b) &&
           a_l1i->size == b_l1i->size && a_l1i->line == b_l1i->line &&
           machine_cache_ways(a_l1i) == machine_cache_ways(b_l1i);
}

// Its L2 and L3 stay empty. They are there so that operations on those levels reach the members.
struct machine fleet_front(const struct machine *machines, size_t count) {
    uint32_t sets = MOST_FILTER_SETS;
    for (size_t i = 0; i < count; i++)
        sets |= machine_cache_sets(&machines[i].caches[LEVEL_L1D]);
    struct machine front = machines[0];
    uint32_t line = front.caches[LEVEL_L1D].line;
    for (enum cache_level level = LEVEL_L1D; level < CACHE_LEVELS; level++)
        front.caches[level] = (struct machine_cache){line, 1, line, POLICY_LRU, .allocate = true};
    front.caches[LEVEL_L1D].size *= sets & -sets;
    return front;
}

static unsigned distinct_l1(struct fleet *fleet, struct cache_shape shape) {
    vector_each (known, &fleet->l1_shapes)
        if (known->sets == shape.sets && known->ways == shape.ways)
            return (unsigned)(known - fleet->l1_shapes.items);
    vector_push(&fleet->l1_shapes, shape);
    return (unsigned)fleet->l1_shapes.count - 1;
}

void fleet_start(struct sim *sim, const struct machine *machines, size_t count) {
    struct fleet *fleet = sim->fleet = memory_new(1, sizeof *fleet);
    for (const struct machine *machine = machines; machine < machines + count; machine++) {
        struct member *member = vector_push(&fleet->members, (struct member){.machine = *machine});
        member->l1 = distinct_l1(fleet, cache_shape_of(machine, LEVEL_L1D));
        memcpy(member->line_shift, layout_of(machine, &sim->options).line_shift,
               sizeof member->line_shift);
        vector_reach(&member->outcomes.by_tally, TALLY_BIN);
    }
    vector_reach(&fleet->uncounted.by_tally, TALLY_BIN);
    fleet->queues = memory_new(fleet->l1_shapes.count * QUEUE_ITEMS, sizeof *fleet->queues);
}

void fleet_finish(struct sim *sim) {
    struct fleet *fleet = sim->fleet;
    struct sim_result *result = sim->result;
    vector_each (member, &fleet->members) {
        struct metrics *totals = vector_push(&result->fleet_totals, (struct metrics){0});
        outcomes_take_totals(&member->outcomes, &member->machine, &member->counters);
        counters_to_metrics(&member->counters, &member->machine, totals);
        metrics_add(totals, &result->totals);
        outcomes_free(&member->outcomes);
    }
    outcomes_free(&fleet->uncounted);
    vector_free(&fleet->members);
    vector_free(&fleet->l1_shapes);
    free(fleet->queues);
    free(fleet);
}

static void build_level(const struct fleet *fleet, enum cache_level level,
                        struct recency_cache *caches) {
    for (size_t i = 0; i < fleet->members.count; i++) {
        struct cache_shape shape = cache_shape_of(&fleet->members.items[i].machine, level);
        if (shape.sets)
            recency_init(&caches[i], &shape);
    }
}

static void free_level(struct recency_cache *caches, size_t count) {
    for (size_t i = 0; i < count; i++)
        recency_free(&caches[i]);
}

void fleet_process_start(const struct sim *sim, struct process *process) {
    size_t count = sim->fleet->members.count;
    process->fleet = memory_new(1, sizeof *process->fleet + count * sizeof(struct recency_cache));
    process->fleet->count = count;
    build_level(sim->fleet, LEVEL_L3, process->fleet->l3);
}

void fleet_process_end(struct process *process) {
    free_level(process->fleet->l3, process->fleet->count);
    free(process->fleet);
}

void fleet_core_start(struct core *core) {
    const struct fleet *fleet = core->sim->fleet;
    core->fleet =
        memory_new(1, sizeof *core->fleet + fleet->members.count * sizeof(struct recency_cache));
    core->fleet->l1 = shared_l1_new(fleet->l1_shapes.items, fleet->l1_shapes.count,
                                    core->sim->layout.line_shift[LEVEL_L1D]);
    build_level(fleet, LEVEL_L2, core->fleet->l2);
}

void fleet_core_end(struct core *core) {
    free_level(core->fleet->l2, core->sim->fleet->members.count);
    shared_l1_delete(core->fleet->l1);
    free(core->fleet);
}

static void pass_to_members(const struct core *core, struct passed *const *ends) {
    struct fleet *fleet = core->sim->fleet;
    for (size_t i = 0; i < fleet->members.count; i++) {
        struct member *member = &fleet->members.items[i];
        struct lower_levels levels = {member_cache(core, i, LEVEL_L2),
                                      member_cache(core, i, LEVEL_L3), member->line_shift, NULL};
        struct queue misses = {fleet->queues + (size_t)member->l1 * QUEUE_ITEMS, ends[member->l1]};
        core->sim->path->pass_lines(
            &levels, core->tally_mask ? &member->outcomes : &fleet->uncounted, misses);
    }
}

void fleet_pass_lines(const struct core *core, struct queue queue) {
    const struct fleet *fleet = core->sim->fleet;
    struct passed *ends[SHARED_L1_MOST_CACHES] = {0};
    while (queue.start < queue.end) {
        for (size_t i = 0; i < fleet->l1_shapes.count; i++)
            ends[i] = fleet->queues + i * QUEUE_ITEMS;
        queue.start = shared_l1_run(core->fleet->l1, queue.start,
                                    queue_part_end(queue, MISSES_AT_ONCE), ends);
        pass_to_members(core, ends);
    }
}
