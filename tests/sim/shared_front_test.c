// Each machine that shares a front end has the totals that the reference gives it alone.
#include "sim/random_stream.h"
#include "sim/reference.h"
#include "sim/sim.h"
#include "support/test.h"

enum {
    MOST_MACHINES = 66 // more than two shares hold
};

// The same front, with other geometries below and beside it. A level may be missing, and an L2 may
// have another policy.
static struct machine random_relative(struct machine machine, uint64_t *seed, uint32_t unit,
                                      size_t least_ways) {
    static const uint32_t WAYS[] = {1, 2, 3, 4, 8, 8, 12, 32};
    uint32_t line = machine.caches[LEVEL_L1I].line;
    for (enum cache_level level = LEVEL_L1D; level < CACHE_LEVELS; level++) {
        uint32_t ways = WAYS[least_ways + test_random(seed) % (COUNT_OF(WAYS) - least_ways)];
        uint64_t sets =
            level == LEVEL_L1D ? unit * (1 + test_random(seed) % 4) : test_random(seed) % 9;
        machine.caches[level] =
            (struct machine_cache){sets * ways * line, ways, line, .allocate = true};
    }
    machine.caches[LEVEL_L2].policy = test_random(seed) % 4 ? POLICY_LRU : POLICY_FIFO;
    return machine;
}

static struct metrics reference_totals(const struct machine *machine,
                                       const struct random_stream *stream) {
    struct reference *ref = reference_new(machine);
    random_stream_play(stream, &ref->sink);
    struct metrics totals = {0};
    for (size_t thread = 0; thread < REF_THREADS; thread++)
        metrics_add(&totals, &ref->threads[thread].totals);
    reference_delete(ref);
    return totals;
}

static void check_machines(const struct random_stream *stream, const struct machine *machines,
                           size_t count, bool totals_only) {
    struct sim *sim =
        sim_new_shared(machines, count,
                       &(struct sim_options){.why = !totals_only && stream->seed % 3 == 0,
                                             .totals_only = totals_only,
                                             .cpus = 2,
                                             .portable = stream->seed % 2});
    random_stream_play(stream, sim_sink(sim));
    assert_true(!stream->further_batches || sim_activity(sim).threaded_batches > 0);
    struct sim_result *result = sim_finish(sim);
    for (size_t i = 0; i < count; i++) {
        const struct sim_result *own = i ? &result->others.items[i - 1] : result;
        struct metrics expected = reference_totals(&machines[i], stream);
        const struct metrics *actual = &own->totals;
        struct metrics by_site = {0}, each;
        for (size_t site = 0; site < own->site_count; site++) {
            sim_result_site(own, site, &(struct stream_site){0}, &each);
            metrics_add(&by_site, &each);
        }
        if (!totals_only)
            assert_memory_equal(&by_site, actual, sizeof by_site);
        for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
            if (actual->count[metric] !=
                (metric_exists(metric, &machines[i], own->why) ? expected.count[metric] : 0))
                fail_because("seed %lu: machine %zu has %lu %s, not %lu", stream->seed, i,
                             actual->count[metric], metric_name(metric), expected.count[metric]);
    }
    sim_result_delete(result);
}

static void check_sweep(const struct random_stream *stream, size_t count) {
    uint64_t seed = stream->seed;
    struct machine machines[MOST_MACHINES], first = random_common_machine(seed);
    first.caches[LEVEL_L1I].line = seed % 3 ? 64 : 32;
    first.caches[LEVEL_L1I].prefetch = seed % 7 == 3 ? PREFETCH_NEXT_LINE : PREFETCH_NONE;
    uint32_t unit = 1 << test_random(&seed) % 4;
    for (size_t i = 0; i < count; i++) {
        machines[i] = random_relative(first, &seed, unit, stream->seed % 5);
        assert_true(sim_can_share(&machines[0], &machines[i], true));
    }
    check_machines(stream, machines, count, true);
}

static void check_sweeps(struct random_stream stream, uint64_t trials, size_t count) {
    for (uint64_t left = random_trials(trials); left--; stream.seed++)
        check_sweep(&stream, count);
}

TEST(one_thread) {
    check_sweeps((struct random_stream){9000000, 100, .threads = 1, .steady = true}, 12, 4);
}

TEST(threads_and_processes) {
    check_sweeps((struct random_stream){9100000, 60, .threads = 5}, 6, 8);
}

TEST(a_region) {
    check_sweeps((struct random_stream){9200000, 60, .threads = 3, .region = true}, 6, 4);
}

TEST(long_runs) {
    check_sweeps((struct random_stream){9400000, 2, .threads = 2, .further_batches = 1500}, 1, 8);
}

TEST(many_machines) {
    check_sweeps((struct random_stream){9300000, 40, .threads = 2}, 1, MOST_MACHINES);
}

TEST(machines_that_differ_below_the_first_levels) {
    static const char *const CHANGES[] = {"memory.placement=virtual", "memory.placement=random",
                                          "l2.prefetch=stream,l3.policy=srrip",
                                          "l2.write=through,l3.prefetch=next-line", "l2.size=0"};
    for (uint64_t seed = 9500000, end = seed + random_trials(6); seed < end; seed++) {
        struct machine machines[COUNT_OF(CHANGES)];
        for (size_t i = 0; i < COUNT_OF(CHANGES); i++) {
            struct error error;
            machines[i] = random_common_machine(seed);
            assert_succeeds(
                machine_set_list(&machines[i], CHANGES[(seed + i) % COUNT_OF(CHANGES)], &error),
                &error);
            assert_true(sim_can_share(&machines[0], &machines[i], false));
        }
        check_machines(&(struct random_stream){seed, 60, .threads = 1 + seed % 3}, machines,
                       COUNT_OF(machines), false);
    }
}

TEST(machines_that_differ_in_more_than_geometry_stay_apart) {
    static const char *const CHANGES[] = {
        "l1d.policy=fifo",     "l1d.line=32",      "l1i.size=16K",           "l2.line=128",
        "memory.page=2M",      "dtlb.entries=128", "l3.inclusion=inclusive", "l1d.ways=full",
        "l1d.prefetch=stream",
    };
    const struct machine generic = machine_generic();
    for (size_t i = 0; i < COUNT_OF(CHANGES); i++) {
        struct error error;
        struct machine other = generic;
        assert_succeeds(machine_set_list(&other, CHANGES[i], &error), &error);
        assert_false(sim_can_share(&generic, &other, true));
    }
}
