// A time that is missing is NAN, and so is whatever needs it.
#include "counters/calibration/derive.h"

#include "counters/calibration/instructions.h"
#include "counters/calibration/probes.h"
#include "counters/host/probe.h"
#include "sim/machine/machine_timing.h"

#include <math.h>
#include <stdio.h>

// A prefetcher follows a pattern whose loads take under this share of a miss. Fetching each line's
// neighbour, which needs no pattern, can save a half in a stream, but nothing in a longer stride.
static const double followed_stride = 0.6, followed_stream = 0.35;
// What is this close to a cache's size is that size.
static const double whole_cache = 0.85;

static double cycles(const struct timings *timings, enum probe_kind probe, uint64_t x) {
    return timings_at(timings, probe, x) / timings_at(timings, PROBE_ADD, 0);
}

static void set(struct machine *machine, const char *key, int decimals, double value) {
    char text[32];
    snprintf(text, sizeof text, "%.*f", decimals, value);
    if (value > 0 && machine_needs_timing_key(machine, key))
        machine_set(machine, key, text, &(struct error){0});
}

// Of loads at random in a footprint, the share that miss a level, whatever its policy.
static double missing(uint64_t capacity, uint64_t footprint) {
    return footprint > capacity ? 1 - (double)capacity / (double)footprint : 0;
}

static double in_cycles(uint32_t latency) {
    return (double)latency / LATENCY_UNIT;
}

static size_t pages_in(uint64_t bytes) {
    return bytes / 4096;
}

static void derive_core(struct machine *machine, const struct timings *timings) {
    set(machine, "core.frequency", 2, 1 / timings_at(timings, PROBE_ADD, 0));
    set(machine, "core.width", 1, 1 / cycles(timings, PROBE_MIX, 0));
    set(machine, "core.mispredict", 1,
        2 * (cycles(timings, PROBE_BRANCH, 1) - cycles(timings, PROBE_BRANCH, 0)));
    // A CPU that renames memory forwards in no time, but 0 would mean unknown.
    double forward = cycles(timings, PROBE_FORWARD, 0) - 1;
    set(machine, "core.forward", 1, forward < 0.1 ? 0.1 : forward);
    set(machine, "core.float", 1, cycles(timings, PROBE_FLOAT, 0));
    set(machine, "core.divide", 1, cycles(timings, PROBE_DIVIDE, 0) - 1);

    double times[FILLER_MOST / FILLER_STEP];
    for (size_t i = 0; i < COUNT_OF(times); i++)
        times[i] = timings_at(timings, PROBE_FILLER, (i + 1) * FILLER_STEP);
    size_t overlapped = isnan(times[0]) ? 0 : probe_plateau(times, COUNT_OF(times));
    if (overlapped)
        set(machine, "core.window", 0, (double)(overlapped + 1) * FILLER_STEP);
}

static void derive_tlbs(struct machine *machine, const struct timings *timings) {
    struct footprints at = probes_footprints(machine);
    double stlb =
        cycles(timings, PROBE_PAGES, at.in_stlb) - cycles(timings, PROBE_PACKED, at.in_stlb);
    // The packed chain is itself too long for the first level.
    double packed_misses =
        missing(machine->tlbs[LEVEL_DTLB].entries, pages_in(at.past_stlb * PROBE_LINE));
    double walk = cycles(timings, PROBE_PAGES, at.past_stlb) -
                  cycles(timings, PROBE_PACKED, at.past_stlb) - (1 - packed_misses) * stlb;
    set(machine, "stlb.latency", 1, stlb);
    set(machine, "memory.walk", 0, walk);
    set(machine, "memory.parallel_walks", 1,
        walk / cycles(timings, PROBE_PARALLEL_PAGES, at.past_stlb));
    set(machine, "memory.fault", 0, cycles(timings, PROBE_FAULT, 0));
}

bool derive_small_entries(const struct machine *timed, const struct timings *timings) {
    struct footprints at = probes_footprints(timed);
    double added =
        cycles(timings, PROBE_NEAR_PAGES, at.in_stlb) - cycles(timings, PROBE_NEAR, at.in_l1);
    return added >= missing(timed->tlbs[LEVEL_DTLB].entries, at.in_stlb) *
                        in_cycles(timed->tlbs[LEVEL_STLB].latency) / 2;
}

// What the TLBs add to a load at random in so many bytes, unless huge pages spare it.
static double translation(const struct machine *machine, const struct timings *timings,
                          uint64_t bytes) {
    const struct machine_tlb *dtlb = &machine->tlbs[LEVEL_DTLB], *stlb = &machine->tlbs[LEVEL_STLB];
    if (!derive_small_entries(machine, timings))
        return 0;
    return missing(dtlb->entries, pages_in(bytes)) * in_cycles(stlb->latency) +
           missing(stlb->entries, pages_in(bytes)) * in_cycles(machine->walk_latency);
}

// What a load at random in so many bytes takes beyond a hit in L1 and the levels known so far.
static double unexplained(const struct machine *machine, const struct timings *timings,
                          enum probe_kind probe, uint64_t bytes) {
    const struct machine_cache *caches = machine->caches;
    return cycles(timings, probe, bytes) -
           cycles(timings, PROBE_NEAR, probes_footprints(machine).in_l1) -
           translation(machine, timings, bytes) -
           missing(caches[LEVEL_L1D].size, bytes) * in_cycles(caches[LEVEL_L2].latency) -
           missing(caches[LEVEL_L2].size, bytes) * in_cycles(caches[LEVEL_L3].latency);
}

static void derive_latencies(struct machine *machine, const struct timings *timings) {
    struct footprints at = probes_footprints(machine);
    const struct machine_cache *caches = machine->caches;
    set(machine, "l1d.latency", 1, cycles(timings, PROBE_L1, 0));
    set(machine, "l2.latency", 1,
        unexplained(machine, timings, PROBE_NEAR, at.in_l2) /
            missing(caches[LEVEL_L1D].size, at.in_l2));
    set(machine, "l3.latency", 0,
        unexplained(machine, timings, PROBE_NEAR, at.in_l3) /
            missing(caches[LEVEL_L2].size, at.in_l3));
    set(machine, "memory.latency", 0,
        cycles(timings, PROBE_CHAINS, 1) -
            in_cycles(caches[LEVEL_L1D].latency + caches[LEVEL_L2].latency +
                      caches[LEVEL_L3].latency + machine->tlbs[LEVEL_STLB].latency));
}

// The last x before the first whose time is over the limit; 0 if there is none.
static double last_within(const struct timings *timings, enum probe_kind probe, double limit) {
    uint64_t last = 0;
    vector_each (point, &timings->of[probe]) {
        if (!(timings_at(timings, probe, point->x) < limit))
            break;
        last = point->x;
    }
    return (double)last;
}

// By Little's law, a miss's latency over the time for each load is the number in flight.
static void derive_throughput(struct machine *machine, const struct timings *timings) {
    set(machine, "l2.bandwidth", 0, PROBE_LINE / timings_at(timings, PROBE_L2_READ, 0));
    set(machine, "l3.bandwidth", 0, PROBE_LINE / timings_at(timings, PROBE_L3_READ, 0));
    set(machine, "memory.bandwidth", 1, PROBE_LINE / timings_at(timings, PROBE_MEMORY_READ, 0));
    double miss = timings_at(timings, PROBE_CHAINS, 1), quickest = miss;
    vector_each (point, &timings->of[PROBE_CHAINS])
        quickest = fmin(quickest, timings_at(timings, PROBE_CHAINS, point->x));
    set(machine, "memory.parallel_misses", 0, miss / quickest);

    double in_order = timings_at(timings, PROBE_STRIDE, PROBE_LINE);
    if (!(in_order < followed_stream * miss))
        return;
    set(machine, "prefetcher.distance", 0, miss / in_order);
    set(machine, "prefetcher.stride", 0,
        last_within(timings, PROBE_STRIDE, followed_stride * miss));
    set(machine, "prefetcher.streams", 0,
        last_within(timings, PROBE_STREAMS, followed_stream * miss));
}

struct machine derive_timing(const struct machine *host, const struct timings *timings) {
    struct machine machine = *host;
    derive_core(&machine, timings);
    derive_tlbs(&machine, timings);
    derive_latencies(&machine, timings);
    derive_throughput(&machine, timings);
    return machine;
}

// A footprint times the share of it that hits is what the cache holds. Once most loads miss, a
// small error in the latencies is a large one in that share.
uint64_t derive_l3_size(const struct machine *timed, const struct timings *timings) {
    const struct machine_cache *l3 = &timed->caches[LEVEL_L3];
    if (!l3->size || !l3->latency || !timed->memory_latency)
        return 0;
    double held = 0, hits = 1;
    vector_each (point, &timings->of[PROBE_SIZE]) {
        if (point->x <= probes_footprints(timed).in_l3 || hits <= 0.5)
            continue;
        hits = 1 -
               unexplained(timed, timings, PROBE_SIZE, point->x) / in_cycles(timed->memory_latency);
        held = fmax(held, hits * (double)point->x);
    }
    if (!(hits < whole_cache)) // no footprint was large enough
        return 0;
    if (held > whole_cache * (double)l3->size)
        return l3->size;
    uint64_t step = (uint64_t)machine_cache_ways(l3) << 16;
    if (held <= (double)timed->caches[LEVEL_L2].size)
        return 0;
    uint64_t size = (uint64_t)lround(held / (double)step) * step;
    return size < l3->size ? size : l3->size;
}
