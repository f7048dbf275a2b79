#include "sim/front/snooping.h"

static uint64_t line_of(const struct core *core, uint64_t address) {
    return address >> core->front->layout.first_shift[SIDE_DATA];
}

char snoop_state(struct core *core, uint64_t address) {
    uint64_t line = line_of(core, address);
    uint8_t flags = 0;
    for (enum cache_level name = 0; name < LEVEL_L3; name++) {
        struct level *level = core_level(core, name);
        const uint8_t *held = level ? level_find(level, line) : NULL;
        flags |= held ? *held : 0;
    }
    if (!flags || flags & LINE_DIRTY)
        return flags ? 'M' : 'I';
    bool has_exclusive = core->front->machine.protocol == PROTOCOL_MESI;
    return has_exclusive && !map_get(&core->process->shared_lines, line) ? 'E' : 'S';
}

// The write-backs are charged to the access that caused them.
static void flush(struct core *owner, struct demand *demand, uint64_t address) {
    owner->front->clock = demand->now;
    for (enum cache_level level = LEVEL_L1D; level < LEVEL_L3; level++)
        core_control(owner, REQUEST_CLEAN, level, address, &demand->accounts);
    demand->now = owner->front->clock;
}

void snoop(struct core *core, struct demand *demand, uint64_t address, bool store) {
    char own = snoop_state(core, address);
    enum bus_transaction bus = own == 'I'            ? (store ? BUS_READ_EXCLUSIVE : BUS_READ)
                               : own == 'S' && store ? BUS_UPGRADE
                                                     : BUS_NONE;
    bool shared = false, flushed = false;
    for (size_t i = 0; bus != BUS_NONE && i < core->process->cores.count; i++) {
        struct core *other = core->process->cores.items[i];
        char state = snoop_state(other, address);
        if (other == core || state == 'I')
            continue;
        if (state == 'M')
            flush(other, demand, address);
        if (store)
            charge(&demand->accounts, GROUP_TRAFFIC, PACKED_ONE(TRAFFIC_INVALIDATIONS));
        flushed |= state == 'M';
        shared = !store;
    }
    if (bus == BUS_UPGRADE)
        charge(&demand->accounts, GROUP_TRAFFIC, PACKED_ONE(TRAFFIC_UPGRADES));
    if (bus != BUS_NONE)
        map_set(&core->process->shared_lines, line_of(core, address), shared);
    struct lookup_log *log = core->front->extras.log;
    if (log) {
        log->access.bus = bus;
        log->access.flushed = flushed;
    }
}

void snoop_log_states(struct core *core, uint64_t address) {
    struct lookup_log *log = core->front->extras.log;
    log->states.count = 0;
    vector_each (each, &core->process->cores) {
        while (log->states.count <= (*each)->thread)
            vector_push(&log->states, ' ');
        log->states.items[(*each)->thread] = snoop_state(*each, address);
    }
    vector_push(&log->states, '\0');
    log->access.states = log->states.items;
}
