#include "sim/memory/watch.h"
#include "sim/run/hit.h"
#include "sim/run/runs.h"
#include "sim/run/work.h"

#define INLINE static inline __attribute__((always_inline))

static uint32_t tally_in_context(struct core *core, struct site *site) {
    uint32_t tally = sites_tally(core->sim->sites, site);
    return core->call_stack ? calls_tally(core, tally) : tally;
}

static void miss_hint_at(struct core *core, struct site *site, uint64_t address, uint32_t size,
                         enum origin origin) {
    run_unhinted(core, address, size, origin, sites_tally(core->sim->sites, site));
}

// Returns whether the hint was enough.
INLINE bool touch(struct core *core, struct site *site, uint64_t address, uint32_t size,
                  enum origin origin, bool why) {
    if (follow_hint(core, address, size, origin, site->tally, ++core->sim->clock, why))
        return true;
    miss_hint_at(core, site, address, size, origin);
    return false;
}

static void control(struct core *core, struct site *site, struct access access, uint64_t distance) {
    access.address += distance;
    if (core->sim->relay)
        relay_settle(core);
    general_control(core, &access, tally_in_context(core, site));
}

// Returns whether hints settled them all.
INLINE bool run_accesses(struct core *core, struct site *site, const struct stream_step *step,
                         uint64_t distance, struct run_counts *counts, bool why) {
    bool hinted = true;
    for (uint32_t i = 0; i < step->access_count; i++) {
        const struct access *access = &step->accesses[i];
        if (access->kind > ACCESS_STORE) {
            control(core, site, *access, distance);
            hinted = false;
            continue;
        }
        bool store = access->kind == ACCESS_STORE;
        counts->loads += !store;
        counts->stores += store;
        hinted &= touch(core, site, access->address + distance, access->size,
                        store ? ORIGIN_WRITE : ORIGIN_READ, why);
    }
    return hinted;
}

// How many of the next elements stay in the lines of the element at `distance`.
static uint64_t elements_in_same_lines(const struct core *core, const struct stream_step *step,
                                       uint64_t distance, uint64_t most) {
    uint64_t line = (uint64_t)1 << core->sim->layout.first_shift[SIDE_DATA];
    uint64_t pace = step->stride < 0 ? -(uint64_t)step->stride : (uint64_t)step->stride;
    for (uint32_t i = 0; i < step->access_count; i++) {
        const struct access *access = &step->accesses[i];
        if (pace != access->size)
            return 0;
        uint64_t offset = (access->address + distance) & (line - 1);
        uint64_t room = (step->stride < 0 ? offset : line - offset - pace) / pace;
        most = room < most ? room : most;
    }
    return most;
}

// Under --why, the bytes of skipped elements are used too.
static void use_skipped(struct core *core, struct site *site, const struct stream_step *step,
                        uint64_t distance, uint64_t skipped) {
    for (uint32_t i = 0; i < step->access_count; i++) {
        const struct access *access = &step->accesses[i];
        enum origin origin = access->kind == ACCESS_STORE ? ORIGIN_WRITE : ORIGIN_READ;
        uint64_t last = access->address + distance + skipped * (uint64_t)step->stride;
        uint64_t lowest = step->stride < 0 ? last : access->address + distance;
        touch(core, site, lowest, (uint32_t)(skipped + 1) * access->size, origin, true);
        why_begin(core->sim->why, last, origin, site->tally);
    }
}

// Once an element has only hit, the rest in its lines would change nothing.
static void run_repeats(struct core *core, struct site *site, const struct stream_step *step,
                        struct run_counts *counts) {
    struct run_counts each = {0};
    for (uint64_t done = 0; done < step->repeats;) {
        uint64_t distance = done++ * (uint64_t)step->stride;
        each = (struct run_counts){0};
        if (!run_accesses(core, site, step, distance, &each, core->why))
            continue;
        uint64_t skipped = elements_in_same_lines(core, step, distance, step->repeats - done);
        if (core->why && skipped)
            use_skipped(core, site, step, distance, skipped);
        done += skipped;
    }
    run_counts_add(counts, &each, step->repeats);
    uint32_t tally = tally_in_context(core, site);
    core_charge_many(core, tally, COUNTER_REP_LOADS, counts->loads);
    core_charge_many(core, tally, COUNTER_REP_STORES, counts->stores);
}

static void count_watch_hits(struct core *core, const struct stream_step *step) {
    uint64_t words = 0, repeats = step->repeated ? step->repeats : 1;
    for (uint32_t i = 0; repeats && i < step->access_count; i++) {
        const struct access *access = &step->accesses[i];
        uint64_t travel = (repeats - 1) * (uint64_t)step->stride;
        uint64_t lowest = access->address + (step->stride < 0 ? travel : 0);
        uint64_t touched =
            watch_touched(core, lowest, (step->stride < 0 ? -travel : travel) + access->size);
        if (step->repeated || access->kind > ACCESS_STORE || access->size > WATCH_WIDEST_ACCESS)
            watch_abandon(core, touched);
        else
            words |= touched;
    }
    watch_hit(core, words, &step->site);
}

INLINE void run_step(struct core *core, const struct stream_step *step, bool why) {
    struct sim *sim = core->sim;
    struct site *site = sites_find(sim->sites, &step->site);
    if (why)
        why_reach_tally(sim->why, sites_tally(sim->sites, site));
    if (step->length)
        touch(core, site, step->site.address, step->length, ORIGIN_FETCH, why);
    struct run_counts counts = run_counts_of(&sim->layout, step->site.address, step->length, 0, 0);
    if (step->repeated) {
        struct run_counts elements = {0};
        run_repeats(core, site, step, &elements);
        run_counts_add(&counts, &elements, 1);
    } else {
        run_accesses(core, site, step, 0, &counts, why);
    }
    runs_add_to_core(core, &counts);
    if (core->tally_mask)
        runs_add_to_site(sim, site, &counts, 1);
    if (core->tally_mask && core->call_stack)
        calls_add_runs(core, sites_tally(sim->sites, site), counts);
    if (sim->watches)
        count_watch_hits(core, step);
}

void work_step(struct core *core, const struct stream_step *step) {
    if (core->why)
        run_step(core, step, true);
    else
        run_step(core, step, false);
}
