// Which machines can be a fleet, and its start and end.
#include "sim/fleet/members.h"
#include "sim/model/core.h"

enum {
    // These leave the front a usual machine.
    MOST_FILTER_SETS = 64,
    MOST_FILTER_WAYS = 8,
};
_Static_assert(SIM_MOST_IN_FLEET < 8 * sizeof(member_mask), "each has a bit");

static bool can_be_member(const struct machine *machine) {
    const struct machine_cache *l1d = &machine->caches[LEVEL_L1D];
    struct machine simulated = machine_with_tlbs(*machine);
    bool can = machine_has_cache(machine, LEVEL_L1I) && machine_has_cache(machine, LEVEL_L1D) &&
               cache_shape_of(machine, LEVEL_L1D).ways <= RING_MOST_WAYS &&
               cache_shape_of(machine, LEVEL_L2).ways <= RING_MOST_WAYS &&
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
    uint32_t sets = MOST_FILTER_SETS, ways = MOST_FILTER_WAYS;
    for (size_t i = 0; i < count; i++) {
        struct cache_shape shape = cache_shape_of(&machines[i], LEVEL_L1D);
        sets |= shape.sets;
        ways = shape.ways < ways ? shape.ways : ways;
    }
    struct machine front = machines[0];
    uint32_t line = front.caches[LEVEL_L1D].line;
    for (enum cache_level level = LEVEL_L1D; level < CACHE_LEVELS; level++)
        front.caches[level] = (struct machine_cache){line, 1, line, POLICY_LRU, .allocate = true};
    front.caches[LEVEL_L1D].size *= (uint64_t)(sets & -sets) * ways;
    front.caches[LEVEL_L1D].ways = ways;
    return front;
}

static unsigned first_with_same_l1d(const struct machine *machines, unsigned member) {
    struct cache_shape own = cache_shape_of(&machines[member], LEVEL_L1D);
    for (unsigned first = 0;; first++) {
        struct cache_shape other = cache_shape_of(&machines[first], LEVEL_L1D);
        if (other.sets == own.sets && other.ways == own.ways)
            return first;
    }
}

void fleet_start(struct sim *sim, const struct machine *machines, size_t count) {
    struct fleet *fleet = sim->fleet = memory_new(1, sizeof *fleet);
    sim->layout.passed_victims = LINE_VALID;
    fleet->count = count;
    fleet->all = ((member_mask)1 << count) - 1;
    fleet->line_shift = sim->layout.line_shift[LEVEL_L1D];
    fleet->queues = memory_new(count * FLEET_QUEUE_ITEMS, sizeof *fleet->queues);
    for (unsigned i = 0; i < count; i++) {
        fleet->members[i] =
            (struct member){machines[i], .same_l1d = first_with_same_l1d(machines, i)};
        fleet->with_own_l1d |= (member_mask)(fleet->members[i].same_l1d == i) << i;
        fleet->with_l2 |= (member_mask)machine_has_cache(&machines[i], LEVEL_L2) << i;
        vector_reach(&fleet->outcomes[false][i].by_tally, TALLY_BIN);
        vector_reach(&fleet->outcomes[true][i].by_tally, TALLY_BIN);
    }
}

// The first member has counted the misses of the L1I, and some member those of each L1D.
static void share_first_outcomes(struct fleet *fleet, size_t member) {
    struct outcomes *outcomes = fleet->outcomes[true];
    for (enum origin origin = ORIGIN_READ; origin <= ORIGIN_FETCH; origin++) {
        size_t counter = origin == ORIGIN_FETCH ? 0 : fleet->members[member].same_l1d;
        for (size_t outcome = OUTCOME_FIRST; outcome < OUTCOME_L2; outcome++)
            outcomes[member].totals[(size_t)origin * ORIGIN_OUTCOMES + outcome] =
                outcomes[counter].totals[(size_t)origin * ORIGIN_OUTCOMES + outcome];
    }
}

void fleet_finish(struct sim *sim) {
    struct fleet *fleet = sim->fleet;
    struct sim_result *result = sim->result;
    for (size_t i = 0; i < fleet->count; i++)
        share_first_outcomes(fleet, i);
    for (size_t i = 0; i < fleet->count; i++) {
        struct member *member = &fleet->members[i];
        struct metrics *totals = vector_push(&result->fleet_totals, (struct metrics){0});
        outcomes_take_totals(&fleet->outcomes[true][i], &member->machine, &member->counters);
        counters_to_metrics(&member->counters, &member->machine, totals);
        metrics_add(totals, &result->totals);
        outcomes_free(&fleet->outcomes[false][i]);
        outcomes_free(&fleet->outcomes[true][i]);
    }
    free(fleet->queues);
    free(fleet);
}

void fleet_process_start(const struct sim *sim, struct process *process) {
    process->fleet = memory_new(1, sizeof *process->fleet);
    for (size_t i = 0; i < sim->fleet->count; i++) {
        struct cache_shape shape = cache_shape_of(&sim->fleet->members[i].machine, LEVEL_L3);
        if (shape.sets)
            recency_init(&process->fleet->l3[i], &shape);
    }
}

void fleet_process_end(struct process *process) {
    for (size_t i = 0; i < SIM_MOST_IN_FLEET; i++)
        recency_free(&process->fleet->l3[i]);
    free(process->fleet);
}

static struct ring_cache ring_cache_new(struct cache_shape shape, uint32_t age) {
    size_t words = (size_t)shape.sets * (shape.ways + 1);
    return (struct ring_cache){words ? memory_new(words, sizeof(uint32_t)) : NULL, shape.sets,
                               shape.ways, .age = age};
}

void fleet_core_start(struct core *core) {
    const struct fleet *fleet = core->sim->fleet;
    struct fleet_core *own = core->fleet = memory_new(1, sizeof *own);
    records_init(&own->records, fleet->count);
    own->pinned = ring_cache_new(cache_shape_of(&core->sim->machine, LEVEL_L1D), 0);
    for (unsigned i = 0; i < fleet->count; i++) {
        const struct member *member = &fleet->members[i];
        if (member->same_l1d == i)
            own->caches[PRIVATE_L1D][i] =
                ring_cache_new(cache_shape_of(&member->machine, LEVEL_L1D), 0);
        own->caches[PRIVATE_L1D][member->same_l1d].members |= (member_mask)1 << i;
        own->caches[PRIVATE_L2][i] =
            ring_cache_new(cache_shape_of(&member->machine, LEVEL_L2), 1 + i);
        own->caches[PRIVATE_L2][i].members = (member_mask)1 << i;
    }
}

void fleet_core_end(struct core *core) {
    for (enum private_level level = 0; level < PRIVATE_LEVELS; level++)
        for (size_t i = 0; i < SIM_MOST_IN_FLEET; i++)
            free(core->fleet->caches[level][i].words);
    free(core->fleet->pinned.words);
    records_free(&core->fleet->records);
    free(core->fleet);
}
