// The model equals the reference, for each thread and each instruction, on every path.
#include "sim/random_stream.h"
#include "sim/reference.h"
#include "sim/sim.h"
#include "support/test.h"

struct trial {
    struct machine machine;
    struct random_stream stream;
    struct sim_options options;
};

static void assert_same(const struct trial *trial, const char *what, const struct metrics *actual,
                        const struct metrics *expected) {
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        bool exists = metric_exists(metric, &trial->machine, trial->options.why);
        if (actual->count[metric] != (exists ? expected->count[metric] : 0))
            fail_because("seed %lu, path %d: %s has %lu %s, not %lu", trial->stream.seed,
                         trial->options.path, what, actual->count[metric], metric_name(metric),
                         expected->count[metric]);
    }
}

static void check_sites(const struct trial *trial, const struct sim_result *result,
                        const struct reference *ref) {
    struct metrics sum = {0}, metrics;
    for (size_t i = 0; i < result->site_count; i++) {
        struct stream_site site;
        sim_result_site(result, i, &site, &metrics);
        const struct metrics *expected = map_get_pointer(&ref->site_metrics, site.offset);
        assert_same(trial, "a site", &metrics, expected ? expected : &(struct metrics){0});
        metrics_add(&sum, &metrics);
    }
    assert_same(trial, "the sum of the sites", &sum, &result->totals);
}

static void check_rows(const struct trial *trial, const struct sim_result *result) {
    struct metrics by_stack = {0}, by_object = {0}, metrics;
    vector_each (row, &result->stack_rows) {
        sim_result_counts(result, row->counts, &metrics);
        metrics_add(&by_stack, &metrics);
    }
    if (trial->options.call_stacks)
        assert_same(trial, "the sum of the stacks", &by_stack, &result->totals);
    vector_each (row, &result->data_rows) {
        sim_result_counts(result, row->counts, &metrics);
        metrics_add(&by_object, &metrics);
        assert_true(row->used_bytes <= row->fetched_bytes);
    }
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        if (!sim_metric_has_object(metric, &trial->machine))
            by_object.count[metric] = result->totals.count[metric];
    if (trial->options.why)
        assert_same(trial, "the sum of the objects", &by_object, &result->totals);
}

static void check_faults_and_watches(const struct sim_result *result, const struct reference *ref) {
    uint64_t faults = 0;
    map_each (page, &ref->faults)
        faults += page->value;
    assert_int_equal(result->page_faults, faults);
    vector_each (range, &result->fault_ranges)
        for (uint64_t page = range->start / 4096, i = 0; i < range->pages; i++, page++)
            assert_int_equal(range->faults,
                             map_get(&ref->faults, page * REF_THREADS + range->process));
    vector_each (watch, &result->watches) {
        assert_int_equal(watch->hits, map_get(&ref->word_hits, watch->address));
        assert_int_equal(map_get(&ref->repeated_words, watch->address), 0);
    }
}

static void check_run(const struct trial *trial, const struct reference *ref) {
    struct error error;
    struct sim *sim = sim_new(&trial->machine, &trial->options, &error);
    assert_succeeds(sim, &error);
    random_stream_play(&trial->stream, sim_sink(sim));
    struct sim_result *result = sim_finish(sim);
    for (size_t i = 0; i < result->threads.count; i++)
        assert_same(trial, "a thread", &result->threads.items[i].totals, &ref->threads[i].totals);
    check_sites(trial, result, ref);
    check_rows(trial, result);
    if (trial->options.page_faults)
        check_faults_and_watches(result, ref);
    sim_result_delete(result);
}

static void check_trial(struct trial trial) {
    struct reference *ref = reference_new(&trial.machine);
    random_stream_play(&trial.stream, &ref->sink);
    uint64_t seed = trial.stream.seed;
    for (enum sim_path path = SIM_PATH_PORTABLE; path < SIM_PATHS; path++) {
        if (!sim_path_available(path))
            continue;
        trial.options = (struct sim_options){.path = path};
        check_run(&trial, ref);
        uint64_t choice = test_random(&seed);
        trial.options = (struct sim_options){.path = path,
                                             .why = choice & 1,
                                             .call_stacks = choice % 3 == 0,
                                             .page_faults = choice & 6,
                                             .watch_words = choice & 8 ? 4 : 0};
        check_run(&trial, ref);
    }
    reference_delete(ref);
}

static void check_trials(uint64_t first_seed, uint64_t count, bool every_key,
                         struct random_stream stream) {
    count = random_trials(count);
    for (stream.seed = first_seed; count--; stream.seed++)
        check_trial((struct trial){random_machine(stream.seed, every_key), stream});
}

TEST(any_geometry) {
    check_trials(1000000, 40, false, (struct random_stream){.rounds = 60, .threads = 1});
}

// Such machines and streams get the compiler's boldest code.
TEST(usual_machines_and_aligned_slots) {
    for (uint64_t seed = 8000000, end = seed + random_trials(24); seed < end; seed++) {
        struct random_stream stream = {seed, 200, .threads = seed % 4 ? 1 : 3, .steady = true};
        check_trial((struct trial){random_usual_machine(seed), stream});
    }
}

// So many misses in a row that the lower levels move to a thread of their own.
TEST(long_runs) {
    struct random_stream stream = {8100000, 3, .threads = 2, .further_batches = 1500};
    check_trial((struct trial){random_usual_machine(stream.seed), stream});
}

TEST(every_key) {
    check_trials(2000000, 60, true, (struct random_stream){.rounds = 40, .threads = 1});
}

TEST(threads_and_processes) {
    check_trials(3000000, 12, false, (struct random_stream){.rounds = 60, .threads = 5});
    check_trials(4000000, 20, true, (struct random_stream){.rounds = 40, .threads = 5});
}

TEST(more_threads_than_the_directory_has_seats) {
    check_trials(5000000, 1, false, (struct random_stream){.rounds = 250, .threads = 80});
}

TEST(a_region) {
    check_trials(6000000, 8, false,
                 (struct random_stream){.rounds = 60, .threads = 3, .region = 1});
    check_trials(7000000, 8, true, (struct random_stream){.rounds = 40, .threads = 3, .region = 1});
}

TEST(the_vector_paths_were_tried) {
    if (!sim_path_available(SIM_PATH_AVX2) || !sim_path_available(SIM_PATH_AVX512))
        skip_because("this CPU lacks %s", sim_path_available(SIM_PATH_AVX2) ? "AVX-512" : "AVX2");
    assert_true(sim_path_available(SIM_PATH_BEST));
}
