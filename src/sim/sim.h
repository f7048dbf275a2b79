// The model of one machine, as a consumer of a stream. Use a `struct sim` from one thread at a
// time.
#pragma once

#include "sim/machine/machine.h"
#include "sim/result.h"
#include "sim/stream.h"

// How tags are compared. All paths give the same counts.
enum sim_path {
    SIM_PATH_BEST,
    SIM_PATH_PORTABLE,
    SIM_PATH_AVX2,
    SIM_PATH_AVX512,
    SIM_PATHS
};

// Hears of each miss that counts towards a metric such as l2.read_misses, in the order in which
// they happen. A consumer embeds this as its first member.
struct miss_observer {
    enum metric metric;
    void (*miss)(struct miss_observer *observer, const struct stream_site *site);
};

// Tells which function a site is in, so that a call stack needs one row for each function and not
// for each site. Two sites of one module have the same key only if they are in the same function;
// any value can be a key. `path` is the module's, or NULL if that was never announced. It is called
// on the thread that feeds the stream. A supplier embeds this as its first member.
struct function_finder {
    uint64_t (*function_of)(struct function_finder *finder, const char *path,
                            const struct stream_site *site);
};

struct sim_options {
    bool why;         // classify misses, and attribute them to data objects
    bool call_stacks; // the stream has STREAM_CALL and STREAM_RETURN
    bool page_faults; // predict them
    // Count the instructions that touch up to this many words of the first process, giving up on
    // a word that has more than `watch_limit` hits.
    uint32_t watch_words;
    uint64_t watch_limit;
    struct miss_observer *observer;    // or NULL
    struct function_finder *functions; // for `call_stacks`; with NULL, each site has its own rows
    unsigned cpus;                     // that it may keep busy; 0 means all
    enum sim_path path;
};

struct sim;

bool sim_path_available(enum sim_path path);

// Fails if the machine is impossible. `options` may be NULL.
struct sim *sim_new(const struct machine *machine, const struct sim_options *options,
                    struct error *error);

// A *fleet* is simulated as one, far faster than its machines would be apart. Its result has only
// `fleet_totals`. Each machine must be valid, and able to be in a fleet with the first. Of the
// options, only `cpus` and `path` may be set.
bool sim_can_be_fleet(const struct machine *a, const struct machine *b);
struct sim *sim_new_fleet(const struct machine *machines, size_t count,
                          const struct sim_options *options, struct error *error);

// A thread that does work without a STREAM_THREAD_START belongs to process 0.
struct stream_sink *sim_sink(struct sim *sim);
// Instructions so far, outside the region too. For progress: call it a few times a second.
uint64_t sim_instructions(struct sim *sim);
// Ends the run and frees `sim`.
struct sim_result *sim_finish(struct sim *sim);
// Frees a `sim` that is not to be finished. NULL is fine.
void sim_delete(struct sim *sim);
