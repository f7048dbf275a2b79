// The model equals the reference, for each thread and each instruction, on every path.
#include "sim/random_stream.h"
#include "sim/reference.h"
#include "sim/run/path.h"
#include "sim/sim.h"
#include "support/tool.h"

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

static void check_threads(const struct trial *trial, const struct sim_result *result,
                          const struct reference *ref) {
    for (size_t i = 0; i < result->threads.count; i++)
        assert_same(trial, "a thread", &result->threads.items[i].totals, &ref->threads[i].totals);
    struct metrics totals = {0};
    for (size_t i = 0; i < REF_THREADS; i++)
        metrics_add(&totals, &ref->threads[i].totals);
    assert_true(trial->stream.region || totals.count[METRIC_LOADS] > 0);
    assert_same(trial, "the run", &result->totals, &totals);
}

// Gives the routines that the simulator used.
static const struct path *check_run(const struct trial *trial, const struct reference *ref) {
    struct error error;
    struct sim *sim = sim_new(&trial->machine, &trial->options, &error);
    assert_succeeds(sim, &error);
    random_stream_play(&trial->stream, sim_sink(sim));
    const struct path *used = sim->path;
    struct sim_result *result = sim_finish(sim);
    check_threads(trial, result, ref);
    check_sites(trial, result, ref);
    check_rows(trial, result);
    if (trial->options.page_faults)
        check_faults_and_watches(result, ref);
    sim_result_delete(result);
    return used;
}

// For each path, the routines that ran, or NULL.
struct tried {
    const struct path *routines[SIM_PATHS];
};

static struct tried check_trial(struct trial trial) {
    struct tried tried = {0};
    struct reference *ref = reference_new(&trial.machine);
    random_stream_play(&trial.stream, &ref->sink);
    uint64_t seed = trial.stream.seed;
    for (enum sim_path path = SIM_PATH_PORTABLE; path < SIM_PATHS; path++) {
        if (!sim_path_available(path))
            continue;
        trial.options = (struct sim_options){.path = path};
        tried.routines[path] = check_run(&trial, ref);
        uint64_t choice = test_random(&seed);
        trial.options = (struct sim_options){.path = path,
                                             .why = choice & 1,
                                             .call_stacks = choice % 3 == 0,
                                             .page_faults = choice & 6,
                                             .watch_words = choice & 8 ? 4 : 0};
        check_run(&trial, ref);
    }
    reference_delete(ref);
    return tried;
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

static bool cpu_has(const char *flag) {
    return run_shell("grep -qw %s /proc/cpuinfo", flag).status == 0;
}

// The trials above pass over a path that is not available, so the kernel says which must be.
TEST(the_vector_paths_were_tried) {
    struct random_stream stream = {8200000, 20, .threads = 1, .steady = true};
    struct tried tried = check_trial((struct trial){random_usual_machine(stream.seed), stream});
    assert_ptr_equal(tried.routines[SIM_PATH_PORTABLE], &path_portable);
    const char *const flags[] = {[SIM_PATH_AVX2] = "avx2", [SIM_PATH_AVX512] = "avx512f"};
    for (enum sim_path path = SIM_PATH_AVX2; path < SIM_PATHS; path++) {
        if (!cpu_has("bmi2") || !cpu_has(flags[path]))
            skip_because("this CPU lacks %s, so that path was not tried", flags[path]);
        if (!tried.routines[path])
            fail_because("this CPU has %s, but that path was not tried", flags[path]);
        for (enum sim_path other = SIM_PATH_PORTABLE; other < path; other++)
            assert_ptr_not_equal(tried.routines[path], tried.routines[other]);
    }
}
