// Carries the first-level misses of a plain machine to its lower levels.
//
// Nothing below the first level can change it on such a machine. So its misses are collected in
// batches, and where there is a second CPU, a thread of its own takes those through the rest
// (belt.h).
#pragma once

#include "sim/plain/outcomes.h"

struct sim;
struct core;

// A miss or a write-back on its way down.
struct passed {
    uint64_t address; // for a TLB, the page
    uint32_t tally;
    // Its origin times ORIGIN_OUTCOMES, or PASSED_WRITEBACK. From PASSED_REPLACED_SHIFT, the flags
    // of what it replaced in the first level. If that was dirty, its write-back is the next item.
    uint32_t kind;
};

enum {
    PASSED_WRITEBACK = OUTCOME_NONE,
    PASSED_REPLACED_SHIFT = 16,
    PASSED_CLASS_SHIFT = 24, // under --why, of the miss in the first level
    MOST_PASSED_AT_ONCE = 3, // by one lookup
};

// Lines fill a batch from its start, and pages from its end.
struct batch_cursors {
    struct passed *lines, *pages;
};

static inline bool batch_is_full(const struct batch_cursors *cursors) {
    return cursors->lines + MOST_PASSED_AT_ONCE > cursors->pages;
}

// Items on their way to a level.
struct queue {
    const struct passed *start, *end;
};

static inline const struct passed *queue_part_end(struct queue queue, ptrdiff_t most) {
    return queue.end - queue.start < most ? queue.end : queue.start + most;
}

void relay_start(struct sim *sim);
// Gives the counts to their tallies. Nothing may be on its way.
void relay_end(struct sim *sim);
// Sends the core's batch on, and gives it an empty one.
void relay_pass(struct core *core);
// Returns once the lower levels and the core's counters are up to date.
void relay_settle(struct core *core);
// Lets a core fill batches. The one that did so before must be settled.
void relay_hand_over(struct core *core);
