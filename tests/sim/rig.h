// A simulation that a test feeds by hand.
#pragma once

#include "sim/sim.h"
#include "support/test.h"

struct rig {
    struct sim *sim;
    struct stream_sink *sink;
    uint32_t thread;
    uint64_t site; // the offset that the next accesses are charged to
};

// On `generic`, changed by a --set list.
struct rig rig_start(const char *settings, struct sim_options options);
// Accesses without an instruction, so that no fetch disturbs the lower levels.
void rig_access(struct rig *rig, enum access_kind kind, uint64_t address, uint32_t size);
void rig_load(struct rig *rig, uint64_t address);
void rig_store(struct rig *rig, uint64_t address);
// In the rig's thread.
void rig_event(struct rig *rig, struct stream_event event);
struct metrics rig_totals(struct rig *rig);

#define L1D(metrics, which) ((metrics).count[METRIC_CACHE(LEVEL_L1D, CACHE_##which)])
#define L2(metrics, which) ((metrics).count[METRIC_CACHE(LEVEL_L2, CACHE_##which)])
#define L3(metrics, which) ((metrics).count[METRIC_CACHE(LEVEL_L3, CACHE_##which)])
