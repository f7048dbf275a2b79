// What the modelled instructions cost, by site and by thread.
#pragma once

#include "base/map.h"
#include "base/vector.h"
#include "sim/stream/stream.h"
#include "time_model/costs.h"

// Each has its kind of *event*, whose exact count the simulation gives.
enum sampled_cost {
    SAMPLED_CORE,          // ticks if every access hit, for each instruction
    SAMPLED_BRANCH_MISSES, // for each branch
    SAMPLED_WAIT,          // plus an enum wait: further ticks, for each access that had it
    SAMPLED_COSTS = SAMPLED_WAIT + WAITS
};

// A window's weight is the number of instructions that each of its own stands for.
struct cost_samples {
    struct cost_sample {
        uint64_t events, weighted_events, weighted_cost;
    } of[SAMPLED_COSTS];
};

// A site that a window has met, or that has a cost which needs no sampling.
struct sampled_site {
    struct operation operation;
    uint32_t code_hash; // of what was decoded, since generated code changes; 0 before that
    struct cost_samples samples;
    uint64_t fault_ticks, repeat_ticks; // exact: of page faults, and of a `rep`'s elements
};

struct samples {
    VECTOR(struct sampled_site) sites;
    VECTOR(struct module_sites {
        struct map numbers;  // by offset, an index into `sites` plus one
        struct map branches; // a bit for each of 64 offsets, whether sampled or not
    })
    modules;
    VECTOR(struct sampled_thread {
        struct cost_samples samples;
        uint64_t fault_ticks;
        uint64_t repeat_ticks;
        uint64_t branches;
    })
    threads;
};

// Its index. It is added if it is new, which moves the sites.
uint32_t samples_add_site(struct samples *samples, const struct stream_site *place);
// The same, with its operation decoded.
uint32_t samples_decode_site(struct samples *samples, const struct stream_site *place,
                             const uint8_t *code, size_t length);
// Or NULL.
const struct sampled_site *samples_find_site(const struct samples *samples,
                                             const struct stream_site *place);
// Returns whether it is one.
bool samples_note_branch(struct samples *samples, const struct stream_site *place,
                         const uint8_t *code, size_t length);
bool samples_is_branch(const struct samples *samples, const struct stream_site *place);
void samples_free(struct samples *samples);

static inline void sample_add(struct cost_sample *sample, uint64_t weight, uint64_t events,
                              uint64_t cost) {
    sample->events += events;
    sample->weighted_events += weight * events;
    sample->weighted_cost += weight * cost;
}
