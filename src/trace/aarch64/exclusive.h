// Any stop between a load-exclusive and its store makes the store fail, so a stepped loop around
// them would never end. We therefore keep the monitor ourselves, and have the thread make the store
// in a routine of ours that runs unstepped: an atomic compare-and-swap against the loaded value.
#pragma once

#include "trace/aarch64/accesses.h"
#include "trace/follow/tracee.h"

struct monitor {
    bool open;
    struct access access;
    uint64_t value[2];
    uint64_t routines; // where they were last found in the thread's memory
};

// After the load-exclusive `word` has retired, having made `access`.
void exclusive_loaded(struct monitor *monitor, uint32_t word, struct access access,
                      struct thread *thread);
// Whether a store-exclusive that makes `access` can succeed. If not, it is stepped, and fails.
bool exclusive_is_open(const struct monitor *monitor, struct access access);
// Points the thread's registers at the routine for the store-exclusive `word`.
bool exclusive_divert(struct monitor *monitor, uint32_t word, const struct runtime_values *before,
                      struct thread *thread, struct error *error);
// Gives a diverted thread its registers back, and says whether they are those after the store.
// They are if it has stored, or if the routine has `ended`.
bool exclusive_return(uint32_t word, const struct runtime_values *before, struct thread *thread,
                      bool ended);
