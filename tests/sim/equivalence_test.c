// The model equals the reference, for each thread and each instruction, with and without vectors.
#include "sim/random_stream.h"
#include "sim/reference.h"
#include "sim/sim.h"
#include "support/tool.h"

struct setup {
    struct machine machine;
    struct random_stream stream;
    struct sim_options options;
};

static void assert_same(const struct setup *setup, const char *what, const struct metrics *actual,
                        const struct metrics *expected) {
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        bool exists = metric_exists(metric, &setup->machine, setup->options.why);
        if (actual->count[metric] != (exists ? expected->count[metric] : 0))
            fail_because("seed %lu, portable %d: %s has %lu %s, not %lu", setup->stream.seed,
                         setup->options.portable, what, actual->count[metric], metric_name(metric),
                         expected->count[metric]);
    }
}

static void check_sites(const struct setup *setup, const struct sim_result *result,
                        const struct reference *ref) {
    struct metrics sum = {0}, metrics;
    for (size_t i = 0; i < result->site_count; i++) {
        struct stream_site site;
        sim_result_site(result, i, &site, &metrics);
        const struct metrics *expected = map_get_pointer(&ref->site_metrics, site.offset);
        assert_same(setup, "a site", &metrics, expected ? expected : &(struct metrics){0});
        metrics_add(&sum, &metrics);
    }
    assert_same(setup, "the sum of the sites", &sum, &result->totals);
}

static void check_rows(const struct setup *setup, const struct sim_result *result) {
    struct metrics by_stack = {0}, by_object = {0}, metrics;
    vector_each (row, &result->stack_rows) {
        sim_result_counts(result, row->counts, &metrics);
        metrics_add(&by_stack, &metrics);
    }
    if (setup->options.call_stacks)
        assert_same(setup, "the sum of the stacks", &by_stack, &result->totals);
    vector_each (row, &result->data_rows) {
        sim_result_counts(result, row->counts, &metrics);
        metrics_add(&by_object, &metrics);
        assert_true(row->used_bytes <= row->fetched_bytes);
    }
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        if (!sim_metric_has_object(metric, &setup->machine))
            by_object.count[metric] = result->totals.count[metric];
    if (setup->options.why)
        assert_same(setup, "the sum of the objects", &by_object, &result->totals);
}

static void check_faults_and_watches(const struct sim_result *result, const struct reference *ref) {
    uint64_t faults = 0;
    map_each (page, &ref->faults)
        faults += page->value;
    assert_int_equal(result->page_faults, faults);
    uint64_t listed = 0;
    vector_each (range, &result->fault_ranges) {
        for (uint64_t page = range->start / 4096, i = 0; i < range->pages; i++, page++)
            assert_int_equal(range->faults,
                             map_get(&ref->faults, page * REF_THREADS + range->process));
        listed += range->faults * range->pages;
    }
    assert_int_equal(listed, faults);
    vector_each (watch, &result->watches) {
        assert_int_equal(watch->hits, map_get(&ref->word_hits, watch->address));
        assert_int_equal(map_get(&ref->repeated_words, watch->address), 0);
    }
}

static void check_threads(const struct setup *setup, const struct sim_result *result,
                          const struct reference *ref) {
    for (size_t i = 0; i < result->threads.count; i++)
        assert_same(setup, "a thread", &result->threads.items[i].totals, &ref->threads[i].totals);
    struct metrics totals = {0};
    for (size_t i = 0; i < REF_THREADS; i++)
        metrics_add(&totals, &ref->threads[i].totals);
    assert_true(setup->stream.region || totals.count[METRIC_LOADS] > 0);
    assert_same(setup, "the run", &result->totals, &totals);
}

static struct sim_activity check_run(const struct setup *setup, const struct reference *ref) {
    struct error error;
    struct sim *sim = sim_new(&setup->machine, &setup->options, &error);
    assert_succeeds(sim, &error);
    random_stream_play(&setup->stream, sim_sink(sim));
    struct sim_activity used = sim_activity(sim);
    struct sim_result *result = sim_finish(sim);
    check_threads(setup, result, ref);
    check_sites(setup, result, ref);
    check_rows(setup, result);
    if (setup->options.page_faults)
        check_faults_and_watches(result, ref);
    sim_result_delete(result);
    return used;
}

// Gives the least that any of its runs did, and whether any used vectors.
static struct sim_activity check_setup(struct setup setup) {
    struct sim_activity least = {UINT64_MAX, UINT64_MAX, false};
    struct reference *ref = reference_new(&setup.machine);
    random_stream_play(&setup.stream, &ref->sink);
    uint64_t seed = setup.stream.seed;
    for (unsigned run = 0; run < 4; run++) {
        uint64_t choice = run % 2 ? test_random(&seed) : 0;
        setup.options = (struct sim_options){.portable = run / 2,
                                             .cpus = 2,
                                             .why = choice & 1,
                                             .call_stacks = choice % 3 == 1,
                                             .page_faults = choice & 6,
                                             .watch_words = choice & 8 ? 4 : 0};
        struct sim_activity used = check_run(&setup, ref);
        assert_false(used.vectors && setup.options.portable);
        least.vectors |= used.vectors;
        if (used.compiled_blocks < least.compiled_blocks)
            least.compiled_blocks = used.compiled_blocks;
        if (used.threaded_batches < least.threaded_batches)
            least.threaded_batches = used.threaded_batches;
    }
    reference_delete(ref);
    return least;
}

static void assert_compiled(uint64_t blocks) {
    assert_int_equal(blocks > 0, has_compiler());
}

// Not every machine's blocks are compiled, so a lower SIM_TRIALS stops only after one whose are.
static void check_setups(uint64_t first_seed, uint64_t count, bool every_key,
                         struct random_stream stream) {
    uint64_t compiled = 0;
    for (uint64_t i = 0; i < random_trials(count) || (!compiled && i < count); i++) {
        stream.seed = first_seed + i;
        compiled += check_setup((struct setup){random_machine(stream.seed, every_key), stream})
                        .compiled_blocks;
    }
    assert_compiled(compiled);
}

TEST(any_geometry) {
    check_setups(1000000, 40, false, (struct random_stream){.rounds = 60, .threads = 1});
}

// Such streams get the compiler's boldest code.
TEST(aligned_slots) {
    for (uint64_t seed = 8000000, end = seed + random_trials(24); seed < end; seed++) {
        struct random_stream stream = {seed, 200, .threads = seed % 4 ? 1 : 3, .steady = true};
        assert_compiled(
            check_setup((struct setup){random_common_machine(seed), stream}).compiled_blocks);
    }
    check_setups(8500000, 30, true,
                 (struct random_stream){.rounds = 100, .threads = 1, .steady = true});
}

// The forms of machine between the common one and any other.
TEST(prefetchers_policies_and_pages_on_a_common_machine) {
    static const char *const CHANGES[] = {
        "l1d.prefetch=stream,l2.prefetch=stream",
        "l1d.prefetch=next-line,l3.prefetch=stream",
        "l2.prefetch=next-line,l2.policy=srrip",
        "l1d.policy=nru,dtlb.policy=srrip,l3.policy=srrip",
        "memory.placement=random",
        "memory.zero_page=yes",
        "memory.page=2M",
        "l1d.write=through,l2.prefetch=stream",
    };
    for (uint64_t seed = 8600000, end = seed + random_trials(32); seed < end; seed++) {
        struct error error;
        struct setup setup = {random_common_machine(seed),
                              {seed, 70, .threads = seed / 8 % 2 ? 3 : 1, .steady = true}};
        assert_succeeds(machine_set_list(&setup.machine, CHANGES[seed % COUNT_OF(CHANGES)], &error),
                        &error);
        if (seed / 16 % 2) // enough sets that a prefetcher leaves the merging of accesses alone
            setup.machine.caches[LEVEL_L1D].size *= 16;
        assert_compiled(check_setup(setup).compiled_blocks);
    }
}

TEST(mixed_page_sizes) {
    uint64_t compiled = 0;
    for (uint64_t seed = 8700000, end = seed + random_trials(36); seed < end; seed++) {
        struct setup setup = {
            seed % 3 == 0   ? random_common_machine(seed)
            : seed % 9 == 1 ? random_exercise_machine(seed)
                            : random_machine(seed, seed % 9 != 2),
            {seed, 50, .threads = seed % 4 ? 1 : 4, .steady = seed % 5 < 3, .huge = true}};
        setup.machine.huge = seed % 7 < 3 ? HUGE_ALWAYS : HUGE_MADVISE;
        setup.machine.splits_huge = seed % 11 < 3;
        compiled += check_setup(setup).compiled_blocks;
    }
    assert_compiled(compiled);
}

// So many misses in a row that the back end moves to a thread of its own.
TEST(long_runs) {
    struct random_stream stream = {8100000, 3, .threads = 2, .further_batches = 1500};
    struct sim_activity used =
        check_setup((struct setup){random_common_machine(stream.seed), stream});
    assert_true(used.threaded_batches > 0);
    assert_compiled(used.compiled_blocks);
}

TEST(every_key) {
    check_setups(2000000, 60, true, (struct random_stream){.rounds = 40, .threads = 1});
}

TEST(the_keys_for_exercises) {
    for (uint64_t seed = 9000000, end = seed + random_trials(60); seed < end; seed++)
        check_setup((struct setup){random_exercise_machine(seed),
                                   {seed, 25, .threads = seed % 2 ? 4 : 1, .region = seed % 5 == 0,
                                    .steady = seed % 3 == 0}});
}

TEST(threads_and_processes) {
    check_setups(3000000, 12, false, (struct random_stream){.rounds = 60, .threads = 5});
    check_setups(4000000, 20, true, (struct random_stream){.rounds = 40, .threads = 5});
}

TEST(more_threads_than_the_directory_has_bits) {
    check_setups(5000000, 1, false, (struct random_stream){.rounds = 250, .threads = 80});
}

TEST(a_region) {
    check_setups(6000000, 8, false,
                 (struct random_stream){.rounds = 60, .threads = 3, .region = 1});
    check_setups(7000000, 8, true, (struct random_stream){.rounds = 40, .threads = 3, .region = 1});
}

static bool cpu_has(const char *flag) {
    return run_shell("grep -qw %s /proc/cpuinfo", flag).status == 0;
}

// The tests above pass over vectors where there are none, so the kernel says whether there are.
TEST(vectors_were_used) {
    struct random_stream stream = {8200000, 20, .threads = 1, .steady = true};
    if (!cpu_has("asimd") && !(cpu_has("bmi2") && cpu_has("avx2")))
        skip_because("this CPU has neither AVX2 nor NEON, so only the portable code was tried");
    assert_true(check_setup((struct setup){random_common_machine(stream.seed), stream}).vectors);
}
