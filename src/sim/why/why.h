// What --why observes in L1D: each miss's data object, how much of each line is used, and which
// lines threads share. The classes of misses are a level's own business (model/classifier.h).
#pragma once

#include "base/ranges.h"
#include "sim/counts/result.h"
#include "sim/why/sharing.h"

struct last_addresses {
    uint64_t of_load, of_store;
};

struct why {
    VECTOR(struct last_addresses) last; // by a site's own tally
    struct line_geometry geometry;
    struct sim_result *result;
    struct data_rows *rows;
    struct object_table *objects;
    struct span_log *spans;
};

struct why_process {
    struct why *why;
    uint32_t number;
    VECTOR(struct why_thread *) threads;
    struct object_map *objects;
    struct sharing *sharing;
    struct ranges huge_pages; // that the program asked for
};

struct why_thread {
    struct why *why;
    struct why_process *process;
    uint32_t number;
    bool counting;
    size_t slot_count;
    struct residency *residencies; // by slot
    struct word_counts *counts;    // likewise, once the process has had two threads

    // The access in progress.
    struct why_access {
        uint64_t address;
        int64_t stride;
        enum origin origin;
        uint32_t site_tally, object;
        uint32_t row; // an index plus one, or 0 outside the region
    } access;
};

// `line_shift` is the first level's. What it finds goes into the result, at the latest as it ends.
struct why *why_new(struct sim_result *result, unsigned line_shift);
void why_finish(struct why *why);
// `parent` may be NULL.
struct why_process *why_process_new(struct why *why, uint32_t number,
                                    const struct why_process *parent);
void why_process_finish(struct why_process *process);
// L1D's slots are below `slot_count`.
struct why_thread *why_thread_new(struct why_process *process, uint32_t number, size_t slot_count);
void why_thread_finish(struct why_thread *thread, size_t threads_started);

// For objects, mappings and exec.
void why_event(struct why_process *process, const struct stream_event *event);
void why_set_counting(struct why_thread *thread, bool counting);

// Before a site's first access.
static inline void why_reach_tally(struct why *why, uint32_t site_tally) {
    vector_reach(&why->last, site_tally);
}

static inline uint64_t *why_last_address(const struct why *why, uint32_t site_tally,
                                         enum origin origin) {
    struct last_addresses *last = &why->last.items[site_tally];
    return origin == ORIGIN_WRITE ? &last->of_store : &last->of_load;
}

static inline void why_use(const struct why_thread *thread, size_t slot, uint64_t address,
                           uint32_t size, enum origin origin, uint32_t site_tally) {
    struct line_geometry geometry = thread->why->geometry;
    uint64_t offset = address & (((uint64_t)1 << geometry.shift) - 1);
    uint64_t first = offset >> geometry.use_shift, last = (offset + size - 1) >> geometry.use_shift;
    thread->residencies[slot].used[origin] |= ((uint64_t)2 << last) - ((uint64_t)1 << first);
    if (thread->counts) {
        thread->counts[slot].accesses[origin][first / WORD_BITS]++;
        thread->counts[slot].tallies[origin][first / WORD_BITS] = site_tally;
    }
}

// For a load or a store that was a predicted hit.
static inline void why_hit(const struct why_thread *thread, size_t slot, uint64_t address,
                           uint32_t size, enum origin origin, uint32_t site_tally) {
    *why_last_address(thread->why, site_tally, origin) = address;
    why_use(thread, slot, address, size, origin, site_tally);
}

// Begins any other access. Returns the tally of its site and object, to be charged for the site's.
uint32_t why_begin(struct why_thread *thread, uint64_t address, enum origin origin,
                   uint32_t site_tally);
// After each of its lookups in L1D. The slot is 0 if the line is not there, and `replaced` says
// whether a fill found the slot in use.
void why_looked_up(struct why_thread *thread, uint64_t address, uint32_t size, bool missed,
                   size_t slot, bool replaced);
void why_prefetched(struct why_thread *thread, size_t slot, bool replaced);
void why_removed(struct why_thread *thread, size_t slot, bool invalidated);
