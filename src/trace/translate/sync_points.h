// Finds the instructions through which a thread may learn what another has done. A load that is not
// marked as an acquire counts if it is part of a spin loop: a short cycle that changes nothing, and
// so can end only when another thread stores.
#pragma once

#include "base/map.h"
#include "trace/translate/layout.h"

enum sync_kind {
    SYNC_NONE,
    SYNC_LOAD,        // a spin loop's
    SYNC_ACQUIRE,     // any other load that is marked as one
    SYNC_LOCK_RETRY,  // an atomic that a spin loop repeats until it gets a lock
    SYNC_ATOMIC,      // any other that acquires
    SYNC_SYSTEM_CALL, // what it means depends on its number
};

static inline bool sync_is_atomic(enum sync_kind kind) {
    return kind == SYNC_LOCK_RETRY || kind == SYNC_ATOMIC;
}

// The program's code. `fetch` gives NULL if there is none, and its result lasts until the next.
struct code_reader {
    const struct instruction *(*fetch)(struct code_reader *reader, uint64_t address);
};

// `spin_loads` is the set of the addresses of the loads that are known to be SYNC_LOAD. Ask about
// instructions in the order in which they run, since a call or an atomic can add later loads to it.
// A wrong SYNC_LOAD costs only time, so the set may outlive the code.
enum sync_kind sync_kind_of(const struct instruction *instruction, struct code_reader *reader,
                            struct map *spin_loads);

// Whether it calls a helper for an atomic that would be SYNC_LOCK_RETRY in the call's place. The
// helper's own instructions serve other callers too, so they cannot say so.
bool call_retries_lock(const struct instruction *call, struct code_reader *reader);

// The architecture's: whether a thread learns anything from this atomic instruction.
bool atomic_acquires(const struct instruction *instruction, struct code_reader *reader);
// Also its own. If `part` belongs to an atomic operation of several instructions, or calls a helper
// for one that acquires, this gives the one instruction that would do the same in their place.
bool atomic_as_one(const struct instruction *part, struct code_reader *reader,
                   struct instruction *whole);
