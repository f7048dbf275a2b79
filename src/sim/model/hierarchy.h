// The general way through caches and TLBs, for every machine and option.
#pragma once

#include "sim/model/model.h"

// One access or instruction in progress.
struct lookup {
    struct core *core;
    uint64_t address; // virtual, of the first byte
    enum origin origin;
    uint32_t tally;
    bool needs_object;    // under --why, `tally` is still the site's, and not yet its object's
    uint32_t object, row; // once it has; the row is an index plus one, or 0 outside the region
    bool prefetch_due, prefetching;
};

void lookup_charge(struct lookup *lookup, unsigned counter);
// The same for a counter of misses, which an observer may want to hear of.
void lookup_charge_miss(struct lookup *lookup, unsigned counter);

// A lookup in one line of the first level. Returns the line's slot there, or
// NO_SLOT if it is not there afterwards.
uint32_t hierarchy_demand(struct lookup *lookup, uint64_t virtual, uint64_t physical,
                          uint32_t size);
void hierarchy_prefetch(struct lookup *lookup, enum cache_level level, uint64_t line);
// Counts a write-back at `level` and delivers it below.
void hierarchy_write_back(struct lookup *lookup, enum cache_level level, uint64_t line);
