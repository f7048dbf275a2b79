// `run` with timed loads, on programs whose misses are known. The machine may be busy, so these ask
// only for gross facts; tests/bench/sections/timed-loads.sh measures the errors.
#include "compare/verdict/comparison_json.h"
#include "counters/measurement/measurement_json.h"
#include "counters/timing/calibrate.h"
#include "support/results.h"

#include <math.h>

#define KNOWN_LOADS TEST_PROGRAM("x86_64/subjects/known_loads")

static struct comparison comparison;
static struct run last;

AFTER_EACH_TEST {
    comparison_free(&comparison);
}

static void need_known_loads(void) {
    need_timing();
    need_x86_64_programs();
}

static void load_rows(const char *name) {
    comparison_free(&comparison);
    json_t *result = json_load_file(scratch_path(name), 0, NULL);
    struct error error;
    assert_succeeds(
        comparison_from_json(json_object_get(result, "comparison"), &comparison, &error), &error);
    json_decref(result);
}

static void run_known(const char *options, const char *arguments) {
    need_known_loads();
    last = run_shell("$CACHECHECK run %s -o %s -- " KNOWN_LOADS " %s", options,
                     scratch_path("run.json"), arguments);
    assert_status(last, 0);
    assert_fits_80_columns(strstr(last.err, "\nThe share of"));
    load_rows("run.json");
}

// `name` is NULL for the total.
static const struct comparison_row *find_row(const char *name, const char *metric) {
    vector_each (row, &comparison.rows)
        if (comparison_row_is_timed(row) && strcmp(row->metric, metric) == 0 &&
            (name ? row->name && strcmp(row->name, name) == 0 : !row->name))
            return row;
    return NULL;
}

static const struct comparison_row *row_of(const char *name, const char *metric) {
    const struct comparison_row *row = find_row(name, metric);
    if (!row)
        fail_because("there is no row of %s for %s:\n%s", metric, name ? name : "the total",
                     last.err);
    if (isnan(row->measured.value) && strstr(row->reason, "could not tell"))
        skip_because("%s", row->reason);
    return row;
}

static void assert_near(double value, double expected, double reach) {
    if (!(fabs(value - expected) <= reach))
        fail_because("%.3f is not within %.3f of %.3f:\n%s", value, reach, expected, last.err);
}

TEST(loads_of_flushed_lines_are_found_in_their_share) {
    run_known("", "mixed 30 3000000");
    // They come from memory. The other loads can miss L2 too: see the limits in docs/timing.md.
    assert_true(row_of("mixed_loads", "l2.read_misses")->measured.value > 0.3 - 0.12);
    const struct comparison_row *row = row_of("mixed_loads", "l3.read_misses");
    assert_near(row->simulated, 0.3, 0.005);
    assert_near(row->measured.value, 0.3, 0.12);
    assert_true(row->is_share && row->place == PLACE_FUNCTION);
    assert_true(row->measured.low < row->measured.value &&
                row->measured.value < row->measured.high);
    assert_non_null(find_row(NULL, "dtlb.misses"));

    const char *text = unwrapped(last.err);
    assert_true(strstr(text, "loads that missed (timing)") < strstr(text, "level size ways"));
    assert_contains(text, "not by a hardware counter");
    assert_contains(text, "checks of the cache model, ");
    vector_each (other, &comparison.rows)
        assert_true(!other->name ||
                    (!strstr(other->name, "_dl_") && !strstr(other->name, "ld-linux")));
}

// No L1 holds more than 48K of the 160K.
TEST(a_wrong_model_changes_the_verdict_and_not_the_measurement) {
    run_known("-e timed-loads --set l1d.size=512K,l1d.ways=8", "random 160 30000000");
    const struct comparison_row *row = row_of("random_loads", "l1d.read_misses");
    assert_true(row->simulated < 0.001);
    assert_true(row->measured.value > 0.4);
    assert_int_equal(row->verdict, VERDICT_DIVERGES);
}

// Without the guard against speculation, most of these would be fetched before they are timed.
TEST(a_load_whose_address_is_known_early_is_still_seen_to_miss) {
    run_known("-e timed-loads", "early 512 30000000");
    assert_true(row_of("early_loads", "l1d.read_misses")->measured.value > 0.5);
}

// The model's prefetcher misses twice in each page of 64 lines.
TEST(a_walk_in_order_is_put_down_to_prefetching) {
    run_known("-e timed-loads --set l3.size=8M,l3.ways=16", "stream 65536 3200000");
    const struct comparison_row *row = row_of("stream_loads", "l3.read_misses");
    assert_near(row->simulated, 1, 0.001);
    assert_true(row->measured.value < 0.4);
    if (row->verdict == VERDICT_EXPLAINED) {
        assert_string_equal(row->effect, "prefetch");
        assert_near(row->adjusted, 2.0 / 64, 0.002);
    } else {
        assert_contains(row->reason, "prefetch gives 3.1%; likely cause: prefetching");
    }
}

TEST(threads_and_children_are_sampled) {
    run_known("-e timed-loads", "family 160 10000000");
    assert_true(row_of("thread_loads", "l1d.read_misses")->measured.value > 0.4);
    assert_true(row_of("child_loads", "l1d.read_misses")->measured.value > 0.4);
}

// 32K of L1 holds a fifth of the heap block, and always the one line of the table.
TEST(the_objects_of_one_instruction_are_judged_apart) {
    run_known("-e timed-loads --why --machine generic", "two 160 20000000");
    const struct comparison_row *table = row_of("small_table", "l1d.read_misses"), *heap = NULL;
    vector_each (row, &comparison.rows)
        if (row->place == PLACE_DATA && comparison_row_is_timed(row) &&
            strstr(row->name, "known_loads.c:") && !heap)
            heap = row;
    assert_true(heap && table->place == PLACE_DATA && table->simulated < 0.001);
    assert_near(heap->simulated, 0.8, 0.04);
    assert_near(table->measured.value, 0, 0.25);
    assert_true(heap->measured.value > 0.45);
    assert_near(row_of("two_loads", "l1d.read_misses")->simulated, 0.2, 0.005);
}

static double samples_in(const char *name) {
    json_t *result = json_load_file(scratch_path(name), 0, NULL);
    struct measurement measurement;
    struct error error;
    assert_succeeds(
        measurement_from_json(json_object_get(result, "measured"), &measurement, &error), &error);
    double samples = measurement_find(&measurement, "timed-loads")->count.value;
    assert_int_equal(samples, measurement.timed.samples.count);
    measurement_free(&measurement);
    json_decref(result);
    return samples;
}

TEST(only_the_region_is_sampled) {
    run_known("-e timed-loads --in child_loads", "family 160 2000000");
    assert_null(find_row("thread_loads", "l1d.read_misses"));
    assert_near(samples_in("run.json"), 2000, 100);
}

TEST(a_long_run_keeps_fewer_samples_and_repeats_add_to_them) {
    need_known_loads();
    const char *path = scratch_path("count.json");
    last = cachecheck("count", "-e", "timed-loads", "-o", path, (KNOWN_LOADS), "random", "8",
                      "200000000");
    assert_contains(unwrapped(last.err), "one in 4,000");
    assert_near(samples_in("count.json"), 50000, 1500);
    last = cachecheck("count", "-e", "timed-loads", "-r", "3", "-o", path, (KNOWN_LOADS), "random",
                      "8", "1000000");
    assert_near(samples_in("count.json"), 3 * 1030, 150); // the loader makes some 30,000 loads
}

TEST(a_saved_count_is_compared_with_a_saved_simulation) {
    need_known_loads();
    last = run_shell(
        "cd %s && $CACHECHECK sim -q --set l1d.size=512K,l1d.ways=8 -o sim.json " KNOWN_LOADS
        " random 160 30000000 && "
        "$CACHECHECK count -q -e timed-loads -o count.json " KNOWN_LOADS " random 160 30000000 && "
        "$CACHECHECK compare --strict -o both.json sim.json count.json",
        scratch_path(""));
    load_rows("both.json");
    assert_int_equal(row_of("random_loads", "l1d.read_misses")->verdict, VERDICT_DIVERGES);
    assert_status(last, 1);
    assert_contains(report_of(scratch_path("both.json")), "loads that missed (timing)");
}

TEST(a_run_too_short_to_judge_says_what_would_be_enough) {
    need_known_loads();
    last = cachecheck("run", "-e", "timed-loads", "-o", scratch_path("run.json"),
                      (TEST_PROGRAM("x86_64/exact/push_pop")));
    load_rows("run.json");
    const struct comparison_row *row = row_of(NULL, "l2.read_misses");
    assert_int_equal(row->verdict, VERDICT_INCONCLUSIVE);
    assert_true(strstr(row->reason, "would settle it") || strstr(row->reason, "it would take"));
}

TEST(doctor_says_which_levels_can_be_told_apart) {
    struct error error;
    const char *text = unwrapped(cachecheck("doctor").out);
    assert_contains(text, timing_check_possible(&error) ? "over a hit in l1d: l2"
                                                        : "timed loads unavailable");
}

TEST(a_running_process_is_not_timed_and_counted_at_once) {
    last = cachecheck("count", "-e", "timed-loads,page-faults", "-p", "2147483647");
    assert_status(last, 125);
    assert_contains(last.err, "must be the only event");
}

// The program ends at once natively, and waits when it is traced.
TEST(a_signal_during_the_timed_run_keeps_the_rest_and_judges_no_part_of_it) {
    need_timing();
    last = run_shell(
        "cd %s; rm -f waiting; $CACHECHECK count -e timed-loads -o count.json -- sh -c "
        "'grep -q \"TracerPid:.0\" /proc/$$/status || { touch waiting; exec sleep 60; }' & "
        "while ! [ -e waiting ] && kill -0 $!; do sleep 0.05; done; kill -TERM $!; wait $!",
        scratch_path(""));
    assert_status(last, 143);
    assert_contains(last.err, "elapsed");
    assert_null(strstr(file_content(scratch_path("count.json")), "timed_loads"));
}

// It has one load from each level of the caches, and the last of the four needs a page walk.
TEST(a_stored_result_with_timed_loads_opens) {
    const char *path = SOURCE_DIR "/tests/fuzz/inputs/result/timed-loads.json";
    last = run_shell(
        "sed '/^ \"comparison\"/,$d' %s | sed '$s/,$/}/' | $CACHECHECK report /dev/stdin", path);
    const char *text = unwrapped(checked_output(last));
    const char *const shares[] = {"l1d 75.0%", "l2 50.0%", "l3 25.0%", "dtlb 25.0%", "stlb 25.0%"};
    for (size_t i = 0; i < COUNT_OF(shares); i++)
        assert_contains(text, shares[i]);
    assert_contains(text, "25.0% followed a pause");
    assert_contains(report_of("--format", "html", path), "not by a hardware counter");
}
