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
