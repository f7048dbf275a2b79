// The lookups that each cache under policy=opt is going to get, learned from earlier passes over
// the same stream. What a level is asked depends on the choices of those above it, so each *depth*
// is learned in a pass of its own: the first levels, then L2 and the STLB, then L3.
#pragma once

#include "sim/machine/machine.h"

enum {
    FUTURE_DEPTHS = 3,
    FUTURES_MAX_BYTES = 1 << 30,
};

struct futures; // of one machine
struct future;  // of one cache or TLB

// The memory that the futures of all machines take. Past FUTURES_MAX_BYTES they learn no more, and
// are of no use.
struct future_memory {
    uint64_t bytes;
    bool exceeded;
};

struct futures *futures_new(struct future_memory *memory);
void futures_delete(struct futures *futures);
// Whether the machine has a level at that depth that needs its future.
bool futures_needed(const struct machine *machine, unsigned depth);
// Begins a pass that learns that depth, on one CPU; with FUTURE_DEPTHS, the pass that counts.
void futures_rewind(struct futures *futures, unsigned depth);

// For the next cache of that level to be built. Each pass must build them in the same order.
struct future *future_of_cache(struct futures *futures, enum cache_level level);
struct future *future_of_tlb(struct futures *futures, enum tlb_level level);
// Before each lookup.
void future_advance(struct future *future, uint64_t line);
// A number that is greater the later that is, and UINT32_MAX for never.
uint32_t future_next_lookup(const struct future *future, uint64_t line);
