#include "sim/plain/outcomes.h"

#include "sim/cache/cache.h"

#include <string.h>

void outcomes_carry(struct outcomes *outcomes, const uint8_t *byte) {
    uint64_t key = (uint64_t)(byte - (const uint8_t *)outcomes->by_tally.items);
    map_set(&outcomes->carries, key, map_get(&outcomes->carries, key) + 1);
}

// Where counts go: into `counters`, or else into a tally.
struct account {
    const struct machine *machine;
    struct counters *counters;
    struct tallies *tallies;
    uint32_t tally;
};

static void add(const struct account *account, unsigned counter, uint64_t amount) {
    if (account->counters)
        account->counters->count[counter] += amount;
    else
        tally_add(account->tallies, account->tally, counter, amount);
}

static void book(const struct account *account, unsigned outcome, uint64_t count) {
    if (outcome >= OUTCOME_CLASSES) {
        add(account, COUNTER_CLASSES + outcome - OUTCOME_CLASSES, count);
        return;
    }
    enum origin origin = outcome / ORIGIN_OUTCOMES;
    unsigned replaced = outcome % 4, place = outcome % ORIGIN_OUTCOMES;
    if (place == OUTCOME_NONE)
        return;
    if (place == OUTCOME_TLB || place == OUTCOME_STLB) {
        enum tlb_level first = origin == ORIGIN_FETCH ? LEVEL_ITLB : LEVEL_DTLB;
        add(account, COUNTER_TLB_MISSES + (place == OUTCOME_TLB ? first : LEVEL_STLB), count);
        return;
    }
    const struct machine *machine = account->machine;
    enum cache_level level = place >= OUTCOME_L3      ? LEVEL_L3
                             : place >= OUTCOME_L2    ? LEVEL_L2
                             : origin == ORIGIN_FETCH ? machine_first_fetch_level(machine)
                                                      : machine_first_data_level(machine);
    enum cache_level below = machine_level_below(machine, level);
    add(account, counter_of(level, LEVEL_MISSES + origin), count);
    if (below < CACHE_LEVELS)
        add(account, counter_of(below, LEVEL_LOOKUPS + origin), count);
    if (replaced & LINE_VALID)
        add(account, counter_of(level, LEVEL_EVICTIONS), count);
    if (replaced & LINE_DIRTY)
        add(account, counter_of(level, LEVEL_WRITEBACKS), count);
}

void outcomes_take_totals(struct outcomes *outcomes, const struct machine *machine,
                          struct counters *counters) {
    for (unsigned outcome = 0; outcome < OUTCOMES; outcome++) {
        if (outcomes->totals[outcome])
            book(&(struct account){machine, counters, NULL, 0}, outcome, outcomes->totals[outcome]);
    }
    memset(outcomes->totals, 0, sizeof outcomes->totals);
}

void outcomes_end(struct outcomes *outcomes, const struct machine *machine,
                  struct tallies *tallies) {
    struct account account = {machine, .tallies = tallies};
    vector_each (bytes, &outcomes->by_tally) {
        for (unsigned outcome = 0; outcome < OUTCOMES; outcome++) {
            if (bytes->count[outcome])
                book(&account, outcome, bytes->count[outcome]);
        }
        account.tally++;
    }
    map_each (carry, &outcomes->carries) {
        account.tally = (uint32_t)(carry->key / OUTCOMES);
        book(&account, (unsigned)(carry->key % OUTCOMES), carry->value * (UINT8_MAX + 1));
    }
    outcomes_free(outcomes);
}

void outcomes_free(struct outcomes *outcomes) {
    vector_free(&outcomes->by_tally);
    map_free(&outcomes->carries);
}
