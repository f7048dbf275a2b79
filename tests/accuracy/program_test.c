// `accuracy -- PROGRAM` on tests/programs/accuracy/misses.c. A few more misses than it derives come
// from the stack.
#include "accuracy/lists.h"
#include "accuracy/program.h"
#include "cli/accuracy/accuracy_report.h"
#include "counters/fake_pmu.h"
#include "counters/known.h"
#include "sim/machine/machine_file.h"
#include "support/results.h"

#define MISSES TEST_PROGRAM("accuracy/misses")

static struct run last;

static json_t *sampled(const char *options, const char *mode) {
    need_translator();
    const char *path = scratch_path("sampled.json");
    // In the folder that `simulated` uses, since the loader reads the environment.
    last = run_shell(
        "cd '%s' && $CACHECHECK accuracy --machine generic --no-measure -o %s %s -- %s %s",
        scratch_path(""), path, options, MISSES, mode);
    assert_status(last, 0);
    assert_string_equal(last.out, "");
    assert_fits_80_columns(last.err);
    return saved_list(path, "accuracy");
}

static json_t *first_ranking(void) {
    return json_array_get(saved_list(scratch_path("sampled.json"), "rankings"), 0);
}

static double share_of(json_t *rows, const char *function, const char *which) {
    return number_in(row_with(rows, "function", function), which);
}

// One in 100 of runs of 6,000, 3,000 and 1,000 misses is 60, 30 and 10, give or take one.
TEST(simulated_samples_are_labelled_and_near_the_truth) {
    static const char *const names[] = {"first", "second", "third"};
    static const double shares[] = {0.6, 0.3, 0.1};
    json_t *rows = sampled("--in pages -c 100", "pages");
    for (size_t i = 0; i < 3; i++) {
        json_t *row = json_array_get(rows, i);
        assert_string_equal(text_in(row, "function"), names[i]);
        assert_string_equal(text_in(row, "evidence"), "simulated");
        assert_near(number_in(row, "true_share"), shares[i], 0.002);
        assert_near(number_in(row, "sampled_share"), shares[i], 0.015);
        assert_true(json_is_null(json_object_get(row, "achieved_rate")));
    }
    assert_contains(unwrapped(last.err), "Simulated samples, not measured");
    assert_contains(unwrapped(last.err), "rank the top 3 functions correctly");
    // The third function is sure to be seen from 10 samples on, and seen half of the time with 5.
    assert_between(number_in(first_ranking(), "samples_needed"), 9, 20);
}

// The observed run takes the model's general path, and `sim` its fast one.
TEST(the_stream_has_every_miss_that_sim_counts) {
    static const char *const metrics[] = {"l1d.misses", "l1i.misses",  "l2.read_misses",
                                          "l3.misses",  "dtlb.misses", "stlb.misses"};
    need_translator();
    const char *plain = simulated("plain.json", "--fixed-layout -- %s pages", MISSES);
    for (size_t i = 0; i < COUNT_OF(metrics); i++) {
        char *options = string_format("--fixed-layout -c 1 --metric %s", metrics[i]);
        json_t *rows = sampled(options, "pages");
        for (size_t n = 0; n < json_array_size(rows); n++)
            assert_true(number_in(json_array_get(rows, n), "sampled_share") ==
                        number_in(json_array_get(rows, n), "true_share"));
        assert_int_equal(number_in(json_array_get(rows, 0), "samples"),
                         total_in(plain, metrics[i]));
        free(options);
    }
}

TEST(jitter_mends_a_period_that_is_in_step) {
    json_t *rows = sampled("--in alternate -c 100", "alternate");
    assert_near(share_of(rows, "even", "true_share"), 0.5, 0.001);
    double even = share_of(rows, "even", "sampled_share");
    assert_true(even < 0.01 || even > 0.99);
    assert_contains(last.err, "interval misses");
    rows = sampled("--in alternate -c 100 --jitter 10%", "alternate");
    assert_near(share_of(rows, "even", "sampled_share"), 0.5, 0.04);
}

// The caller's 100 instructions follow each miss, and then comes the other function.
TEST(skid_moves_samples_to_later_instructions_and_loses_none) {
    json_t *rows = sampled("--in alternate -c 1 --skid 50", "alternate");
    assert_near(share_of(rows, "alternate", "sampled_share"), 1, 0.001);
    assert_near(share_of(rows, "alternate", "true_share"), 0, 0.001);
    assert_int_equal(number_in(json_array_get(rows, 0), "samples"),
                     total_in(scratch_path("sampled.json"), "l1d.misses"));
    assert_true(json_is_null(json_object_get(first_ranking(), "samples_needed")));
    assert_contains(unwrapped(last.err), "more samples will not help");
    rows = sampled("--in alternate -c 1 --skid 1", "alternate");
    assert_near(share_of(rows, "even", "sampled_share"), 0.5, 0.001);
}

TEST(a_trace_can_be_sampled) {
    const char *trace = scratch_file("two.trace", "I  1000,4\n L 2000,8\nI  1004,4\n L 3000,8\n");
    struct run run = cachecheck("accuracy", "--trace", trace, "--skid", "5", "--plot", "-");
    assert_status(run, 0);
    assert_contains(unwrapped(run.err), "the model's 2 l1d.misses");
    run = cachecheck("accuracy", "--trace", trace, "--metric", "l1d.write_misses");
    assert_status(run, 0);
    assert_contains(run.err, "no l1d.write_misses to sample");
    run = cachecheck("accuracy", "--trace", trace, "--csv", trace);
    assert_status(run, 125);
}

TEST(the_exit_status_is_the_programs) {
    need_translator();
    struct run run = cachecheck("accuracy", "-q", (MISSES), "pages", "3");
    assert_status(run, 3);
    assert_string_equal(run.err, "");
    run = cachecheck("accuracy", "--", "/no/such/program");
    assert_status(run, 127);
}

// Gives the report.
static char *study_on(struct fake_pmu *pmu, json_t *result) {
    need_translator();
    need_perf();
    fake_pmu_install(pmu);
    struct machine_file generic;
    struct error error;
    assert_succeeds(machine_file_load("generic", &generic, &error), &error);
    struct program_request request = {
        .simulation = {.subject.launch.argv = (char *[]){(MISSES), "pages", NULL},
                       .machine = generic.machine},
        .stream.metric = METRIC_CACHE(LEVEL_L1D, CACHE_MISSES),
        .period = 10,
        .measure = true};
    struct program_study study;
    assert_succeeds(program_study_run(&request, &study, &error), &error);
    program_study_save(&request, &study, result);
    char *text;
    FILE *out = open_memstream(&text, &(size_t){0});
    print_program_study(out, &request, &study);
    fclose(out);
    program_study_free(&study);
    return text;
}

// The fake PMU's samples are real page faults, of which `first` has 6,000 and the start about 100.
TEST(a_pmu_adds_real_samples) {
    json_t *result = json_object();
    char *text = study_on(&(struct fake_pmu){.counters = 4, .precision = 2}, result);
    assert_contains(text, "Real samples");
    assert_fits_80_columns(text);
    json_t *rows = json_object_get(result, "accuracy");
    while (strcmp(text_in(json_array_get(rows, 0), "evidence"), "simulated") == 0)
        json_array_remove(rows, 0);
    json_t *real = row_with(json_object_get(result, "rankings"), "evidence", "pmu");
    assert_near(number_in(json_array_get(rows, 0), "samples"), 1010, 30);
    assert_near(share_of(rows, "first", "sampled_share"), 0.6, 0.03);
    assert_true(json_array_size(json_object_get(real, "curve")) > 5);
    free(text);
    json_decref(result);
}

TEST(without_a_pmu_nothing_is_called_real) {
    json_t *result = json_object();
    char *text = study_on(&(struct fake_pmu){0}, result);
    assert_contains(text, "No real samples: this machine has no PMU");
    assert_int_equal(json_array_size(json_object_get(result, "rankings")), 1);
    assert_null(json_object_get(result, "measured"));
    free(text);
    json_decref(result);
}

AFTER_EACH_TEST {
    fake_pmu_remove();
}
