// Which machines can be a fleet, and its start and end.
#include "sim/fleet/squad.h"
#include "sim/model/core.h"

enum {
    // These leave the front a usual machine.
    MOST_FILTER_SETS = 64,
    MOST_FILTER_WAYS = 8,
    // Each squad looks every line up, so a smaller one is not worth a CPU.
    LEAST_IN_SQUAD = 4,
};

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

static unsigned first_with_l1d(const struct squad *squad, const struct machine *machine) {
    struct cache_shape own = cache_shape_of(machine, LEVEL_L1D);
    unsigned first = 0;
    for (; first < squad->count; first++) {
        struct cache_shape other = cache_shape_of(&squad->members[first].machine, LEVEL_L1D);
        if (other.sets == own.sets && other.ways == own.ways)
            break;
    }
    return first;
}

static void enlist(struct squad *squad, const struct machine *machine) {
    size_t i = squad->count;
    member_mask bit = (member_mask)1 << i;
    squad->members[i] = (struct member){*machine, .same_l1d = first_with_l1d(squad, machine)};
    squad->count++;
    squad->all |= bit;
    squad->with_own_l1d |= squad->members[i].same_l1d == i ? bit : 0;
    squad->with_l2 |= machine_has_cache(machine, LEVEL_L2) ? bit : 0;
    squad->queues =
        memory_resize(squad->queues, squad->count * SQUAD_QUEUE_ITEMS, sizeof *squad->queues);
    vector_reach(&squad->outcomes[false][i].by_tally, TALLY_BIN);
    vector_reach(&squad->outcomes[true][i].by_tally, TALLY_BIN);
}

void fleet_start(struct sim *sim, const struct machine *machines, size_t count) {
    size_t least = (count + SQUAD_MOST_MEMBERS - 1) / SQUAD_MOST_MEMBERS;
    size_t squads =
        count / LEAST_IN_SQUAD < sim->options.cpus ? count / LEAST_IN_SQUAD : sim->options.cpus;
    squads = squads < least ? least : squads;
    sim->layout.passed_victims = LINE_VALID;
    sim->fleet = memory_new(1, sizeof *sim->fleet + squads * sizeof(struct squad));
    sim->fleet->squad_count = squads;
    for (size_t i = 0; i < count; i++)
        enlist(&sim->fleet->squads[i % squads], &machines[i]);
}

size_t fleet_squad_count(const struct sim *sim) {
    return sim->fleet->squad_count;
}

// The first member has counted the misses of the L1I, and some member those of each L1D.
static void share_first_outcomes(struct squad *squad, size_t member) {
    struct outcomes *outcomes = squad->outcomes[true];
    for (enum origin origin = ORIGIN_READ; origin <= ORIGIN_FETCH; origin++) {
        size_t counter = origin == ORIGIN_FETCH ? 0 : squad->members[member].same_l1d;
        for (size_t outcome = OUTCOME_FIRST; outcome < OUTCOME_L2; outcome++)
            outcomes[member].totals[(size_t)origin * ORIGIN_OUTCOMES + outcome] =
                outcomes[counter].totals[(size_t)origin * ORIGIN_OUTCOMES + outcome];
    }
}

static void finish_squad(struct sim *sim, size_t index) {
    struct squad *squad = &sim->fleet->squads[index];
    struct sim_result *result = sim->result;
    for (size_t i = 0; i < squad->count; i++)
        share_first_outcomes(squad, i);
    for (size_t i = 0; i < squad->count; i++) {
        struct member *member = &squad->members[i];
        struct metrics *totals =
            vector_reach(&result->fleet_totals, i * sim->fleet->squad_count + index);
        outcomes_take_totals(&squad->outcomes[true][i], &member->machine, &member->counters);
        counters_to_metrics(&member->counters, &member->machine, totals);
        metrics_add(totals, &result->totals);
        outcomes_free(&squad->outcomes[false][i]);
        outcomes_free(&squad->outcomes[true][i]);
    }
    free(squad->queues);
}

void fleet_finish(struct sim *sim) {
    for (size_t i = 0; i < sim->fleet->squad_count; i++)
        finish_squad(sim, i);
    free(sim->fleet);
}

void fleet_process_start(const struct sim *sim, struct process *process) {
    process->squads = memory_new(sim->fleet->squad_count, sizeof *process->squads);
    for (size_t index = 0; index < sim->fleet->squad_count; index++) {
        const struct squad *squad = &sim->fleet->squads[index];
        for (size_t i = 0; i < squad->count; i++) {
            struct cache_shape shape = cache_shape_of(&squad->members[i].machine, LEVEL_L3);
            if (shape.sets)
                recency_init(&process->squads[index].l3[i], &shape);
        }
    }
}

void fleet_process_end(const struct sim *sim, struct process *process) {
    for (size_t index = 0; index < sim->fleet->squad_count; index++)
        for (size_t i = 0; i < SQUAD_MOST_MEMBERS; i++)
            recency_free(&process->squads[index].l3[i]);
    free(process->squads);
}

static struct ring_cache ring_cache_new(const struct machine *machine, enum cache_level level) {
    struct cache_shape shape = cache_shape_of(machine, level);
    size_t words = (size_t)shape.sets * (shape.ways + 1);
    return (struct ring_cache){words ? memory_new(words, sizeof(uint32_t)) : NULL, shape.sets,
                               .ways = shape.ways};
}

static void build_caches(struct squad_core *own, const struct squad *squad,
                         const struct machine *front) {
    records_init(&own->records, squad->count);
    own->pinned = ring_cache_new(front, LEVEL_L1D);
    for (unsigned i = 0; i < squad->count; i++) {
        const struct member *member = &squad->members[i];
        if (member->same_l1d == i)
            own->caches[PRIVATE_L1D][i] = ring_cache_new(&member->machine, LEVEL_L1D);
        own->caches[PRIVATE_L1D][member->same_l1d].members |= (member_mask)1 << i;
        own->caches[PRIVATE_L2][i] = ring_cache_new(&member->machine, LEVEL_L2);
        own->caches[PRIVATE_L2][i].members = (member_mask)1 << i;
    }
}

void fleet_core_start(struct core *core) {
    const struct fleet *fleet = core->sim->fleet;
    core->squads = memory_new(fleet->squad_count, sizeof *core->squads);
    for (size_t i = 0; i < fleet->squad_count; i++)
        build_caches(&core->squads[i], &fleet->squads[i], &core->sim->machine);
}

void fleet_core_end(struct core *core) {
    for (size_t index = 0; index < core->sim->fleet->squad_count; index++) {
        struct squad_core *own = &core->squads[index];
        for (size_t i = 0; i < SQUAD_MOST_MEMBERS; i++) {
            free(own->caches[PRIVATE_L1D][i].words);
            free(own->caches[PRIVATE_L2][i].words);
        }
        free(own->pinned.words);
        records_free(&own->records);
    }
    free(core->squads);
}
