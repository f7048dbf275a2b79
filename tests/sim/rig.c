#include "sim/rig.h"

struct rig rig_start(const char *settings, struct sim_options options) {
    struct machine machine = machine_generic();
    struct error error;
    assert_succeeds(machine_set_list(&machine, settings, &error), &error);
    struct sim *sim = sim_new(&machine, &options, &error);
    assert_succeeds(sim, &error);
    return (struct rig){.sim = sim, .sink = sim_sink(sim)};
}

void rig_access(struct rig *rig, enum access_kind kind, uint64_t address, uint32_t size) {
    struct stream_step step = {.site = {rig->site, rig->site, 0},
                               .access_count = 1,
                               .accesses = &(struct access){address, size, kind}};
    rig->sink->step(rig->sink, rig->thread, &step);
}

void rig_load(struct rig *rig, uint64_t address) {
    rig_access(rig, ACCESS_LOAD, address, 8);
}

void rig_store(struct rig *rig, uint64_t address) {
    rig_access(rig, ACCESS_STORE, address, 8);
}

void rig_event(struct rig *rig, struct stream_event event) {
    event.thread = rig->thread;
    rig->sink->event(rig->sink, &event);
}

struct metrics rig_totals(struct rig *rig) {
    struct sim_result *result = sim_finish(rig->sim);
    struct metrics totals = result->totals;
    sim_result_delete(result);
    return totals;
}
