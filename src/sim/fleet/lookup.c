// Takes the front's misses through the members. A line is looked up once for all, and then only a
// cache that lacks it has work to do.
#include "sim/fleet/members.h"
#include "sim/run/path.h"

#define INLINE static inline __attribute__((always_inline))

enum {
    MISSES_AT_ONCE = FLEET_QUEUE_ITEMS / 3, // each can pass on itself and two write-backs
    FETCH_KIND = ORIGIN_FETCH * ORIGIN_OUTCOMES,
};

struct pass {
    struct fleet_core *own;
    struct outcomes *outcomes;
    member_mask all, with_l2;
    unsigned line_shift;
    struct passed *next[SIM_MOST_IN_FLEET];
};

struct access_of_line {
    uint64_t line;
    uint32_t number; // of its record
    uint32_t kind;   // its origin times ORIGIN_OUTCOMES
};

static void pass_to_l3(struct pass *pass, member_mask members, uint64_t line, uint32_t kind) {
    for (; members; members &= members - 1)
        *pass->next[first_member(members)]++ =
            (struct passed){line << pass->line_shift, TALLY_BIN, kind};
}

// Returns the members that it has served.
INLINE member_mask fill(struct pass *pass, enum private_level level, unsigned member,
                        struct access_of_line access, uint64_t *words) {
    const struct ring_cache *cache = &pass->own->caches[level][member];
    member_mask members = cache->members;
    uint32_t number = ring_fill(cache, level, words, access.line, access.number);
    uint64_t *outcomes = pass->outcomes[member].totals + access.kind +
                         (level == PRIVATE_L2 ? OUTCOME_L2 : OUTCOME_FIRST);
    if (!number) {
        outcomes[0]++;
        return members;
    }
    struct record *victim = record_at(words, number);
    struct holding *holding = &victim->levels[level];
    if (holding->dirty & members) {
        holding->dirty &= ~members;
        outcomes[LINE_VALID | LINE_DIRTY]++;
        pass_to_l3(pass, level == PRIVATE_L2 ? members : write_back_to_l2(victim, members),
                   victim->line, PASSED_WRITEBACK);
    } else {
        outcomes[LINE_VALID]++;
    }
    holding->held &= ~members;
    if (!record_is_held(victim))
        records_remove(&pass->own->records, number);
    return members;
}

INLINE void look_in_l2(struct pass *pass, member_mask askers, struct access_of_line access,
                       uint64_t *words, uint64_t now) {
    struct record *record = record_at(words, access.number);
    struct holding *holding = &record->levels[PRIVATE_L2];
    member_mask missing = askers & ~holding->held;
    holding->touched |= askers & holding->held;
    holding->held |= askers & pass->with_l2;
    for (; askers; askers &= askers - 1)
        record->ages[1 + first_member(askers)] = now;
    if (!missing)
        return;
    pass_to_l3(pass, missing, access.line, access.kind);
    for (missing &= pass->with_l2; missing; missing &= missing - 1)
        fill(pass, PRIVATE_L2, first_member(missing), access, words);
}

INLINE void look_up(struct pass *pass, uint64_t line, uint32_t kind) {
    struct records *records = &pass->own->records;
    struct access_of_line access = {line, records_find(records, line), kind};
    if (!access.number)
        access.number = records_add(records, line);
    uint64_t *words = records->words.items, now = ++pass->own->clock;
    struct record *record = record_at(words, access.number);
    if (kind == FETCH_KIND) {
        look_in_l2(pass, pass->all, access, words, now);
        if (!record_is_held(record))
            records_remove(records, access.number);
        return;
    }
    struct holding *holding = &record->levels[PRIVATE_L1D];
    member_mask missing = pass->all & ~holding->held;
    record->ages[0] = now;
    holding->touched = holding->held;
    if (!missing)
        return;
    holding->held = pass->all;
    look_in_l2(pass, missing, access, words, now);
    while (missing)
        missing &= ~fill(pass, PRIVATE_L1D, first_member(missing), access, words);
}

// Returns where it stopped, which is past `end` if a write-back lay there. While a line is in the
// filter every L1D holds it, so its stores can wait until it leaves.
static const struct passed *look_up_all(struct pass *pass, const struct passed *item,
                                        const struct passed *end) {
    const struct records *records = &pass->own->records;
    for (; item < end; item++) {
        uint64_t line = item->address >> pass->line_shift;
        uint32_t kind = (uint16_t)item->kind, replaced = item->kind >> PASSED_REPLACED_SHIFT;
        if (kind == FETCH_KIND)
            pass->outcomes[0].totals[kind + OUTCOME_FIRST + replaced]++;
        if (replaced & LINE_DIRTY) {
            uint32_t left = records_find(records, (++item)->address >> pass->line_shift);
            record_at(records->words.items, left)->levels[PRIVATE_L1D].dirty = pass->all;
        }
        look_up(pass, line, kind);
    }
    return item;
}

void fleet_pass_lines(const struct core *core, struct queue queue) {
    struct fleet *fleet = core->sim->fleet;
    struct pass pass = {core->fleet, fleet->outcomes[core->tally_mask != 0], fleet->all,
                        fleet->with_l2, .line_shift = fleet->line_shift};
    while (queue.start < queue.end) {
        for (size_t i = 0; i < fleet->count; i++)
            pass.next[i] = fleet->queues + i * FLEET_QUEUE_ITEMS;
        queue.start = look_up_all(&pass, queue.start, queue_part_end(queue, MISSES_AT_ONCE));
        for (size_t i = 0; i < fleet->count; i++)
            core->sim->path->pass_l3(
                &core->process->fleet->l3[i], fleet->line_shift, &pass.outcomes[i],
                (struct queue){fleet->queues + i * FLEET_QUEUE_ITEMS, pass.next[i]});
    }
}
