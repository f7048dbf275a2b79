// The slow and obvious model that the real one must equal. It makes every lookup, one at a time,
// and counts metrics directly. It always classifies misses, and asserts that inclusive and
// exclusive levels keep their promise.
#pragma once

#include "base/map.h"
#include "base/vector.h"
#include "sim/counts/metric.h"
#include "sim/reference_cache.h"
#include "sim/stream/stream.h"

enum {
    REF_THREADS = 80,
    REF_STREAMS = 16,
};

struct ref_level {
    struct ref_cache cache, shadow, victims;
    struct map demanded, invalidated;
    VECTOR(uint64_t) alerts;
    struct ref_stream {
        uint64_t line, time;
    } streams[REF_STREAMS];
};

struct ref_process {
    struct ref_level l3;
    struct map pages; // the anonymous ones, with their states
    // By small page too. Each has what the kernel would keep in its mapping, and if it was touched,
    // the size of the page that it is part of.
    struct map advice, protection, made_huge, sizes;
};

struct ref_thread {
    bool alive, inside;
    uint32_t process;
    struct ref_level levels[LEVEL_L3];
    struct ref_cache tlbs[TLB_LEVELS];
    struct map shared; // under a protocol: the lines that it last took in the state S
    struct metrics totals;
};

struct reference {
    struct stream_sink sink;
    struct machine machine;
    struct ref_thread threads[REF_THREADS];
    struct ref_process processes[REF_THREADS];
    VECTOR(struct stream_block) blocks;
    bool has_region;
    uint64_t time;

    struct map site_metrics; // by offset, pointing to `struct metrics`
    struct map faults;       // by page number times REF_THREADS, plus the process
    struct map word_hits;    // by address, in process 0
    struct map repeated_words;

    // The lookup in progress.
    struct ref_thread *thread;
    struct ref_thread *requester; // that is charged while another thread writes back for it
    struct metrics *site;
    enum cache_metric miss_kind;
    bool writing_back;
};

struct reference *reference_new(const struct machine *machine);
void reference_delete(struct reference *reference);

// Between the files of the model.
void ref_count(struct reference *ref, enum metric metric);
struct ref_level *ref_level_of(struct reference *ref, struct ref_thread *thread,
                               enum cache_level level);
// For a physical address, and bytes within one line of the first level.
void ref_demand(struct reference *ref, enum cache_level first, uint64_t address, uint32_t size);
void ref_control(struct reference *ref, enum cache_level level, uint64_t line, bool clean);
void ref_check_inclusion(struct reference *ref);
