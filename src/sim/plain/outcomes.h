// The misses of a plain machine, counted with one increment each, and turned into counters later.
// Hits below the first level need no count: they are the misses above that were not misses here.
#pragma once

#include "sim/counts/tally.h"
#include "sim/machine/machine.h"

// A miss's outcome is its origin times ORIGIN_OUTCOMES, plus one of these.
enum {
    // To these, add the flags LINE_VALID and LINE_DIRTY of what the miss replaced.
    OUTCOME_FIRST = 0,
    OUTCOME_L2 = 4,
    OUTCOME_L3 = 8,
    // No line is dirty without being valid, which leaves room for these.
    OUTCOME_TLB = 2,
    OUTCOME_STLB = 6,
    OUTCOME_NONE = 10, // counted like the others, to save a branch, and then ignored

    ORIGIN_OUTCOMES = 12,
    // Under --why, the classes of the misses at each level, whatever their origin.
    OUTCOME_CLASSES = ORIGIN_OUTCOMES * (ORIGIN_FETCH + 1),
    OUTCOMES = OUTCOME_CLASSES + CACHE_LEVELS * MISS_CLASSES,
};

struct outcomes {
    uint64_t totals[OUTCOMES];
    VECTOR(struct outcome_bytes { uint8_t count[OUTCOMES]; }) by_tally;
    struct map carries; // how often each of those bytes has gone round
};

__attribute__((cold)) void outcomes_carry(struct outcomes *outcomes, const uint8_t *byte);

// `by_tally` is the vector's items, which a loop keeps at hand.
static inline void outcomes_count(struct outcomes *outcomes, struct outcome_bytes *by_tally,
                                  size_t tally, size_t outcome) {
    outcomes->totals[outcome]++;
    if (__builtin_expect(!++by_tally[tally].count[outcome], 0))
        outcomes_carry(outcomes, &by_tally[tally].count[outcome]);
}

// Adds the totals to `counters`, and starts them again.
void outcomes_take_totals(struct outcomes *outcomes, const struct machine *machine,
                          struct counters *counters);
// Adds the counts to their tallies, and frees them.
void outcomes_end(struct outcomes *outcomes, const struct machine *machine,
                  struct tallies *tallies);
void outcomes_free(struct outcomes *outcomes);
