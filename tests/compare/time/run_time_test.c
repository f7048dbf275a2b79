// `run --time` and `compare`, from end to end. The machine's clock is slowed 3,000 times, so that
// no host is noisy enough to change a verdict.
#include "compare/rows.h"
#include "counters/known.h"
#include "profile/file/result.h"
#include "support/results.h"
#include "time_model/time_model.h"

#include <inttypes.h>
#include <math.h>

#define SLOW "--machine generic --set core.frequency=0.001"
#define CHASE WORKLOAD("miss_cost") " chained 16384 64 2000"

static void need_time_model(void) {
    struct machine machine = machine_generic();
    struct error error;
    if (!time_model_check(&machine, &error))
        skip_because("%s", error.message);
    need_translator();
}

static void assert_chase_diverges(const char *path) {
    const struct comparison *rows = rows_load(path);
    const struct comparison_row *total = row_named(rows, "task-clock");
    assert_verdict(total, VERDICT_DIVERGES);
    assert_true(total->simulated == (double)total_in(path, "time.ns"));
    assert_true(total->measured.value > 0 && total->measured.value < total->simulated);
    const struct comparison_row *function = row_named(rows, "read_chained");
    assert_int_equal(function->place, PLACE_FUNCTION);
    assert_verdict(function, VERDICT_DIVERGES);
}

TEST(a_wrong_machine_diverges_in_every_form_of_the_report) {
    need_time_model();
    need_perf();
    const char *out = scratch_path("run.json");
    struct run run = run_shell("$CACHECHECK run --time -r1 -e cs " SLOW " -o %s -- " CHASE, out);
    assert_status(run, 0);
    assert_fits_80_columns(strstr(run.err, "Simulated "));
    assert_contains(run.err, "2 traced"); // and the second, with no time, casts no doubt
    assert_chase_diverges(out);
    assert_contains(unwrapped(run.err), "estimated measured +- ratio verdict in all");
    assert_contains(unwrapped(run.err), "checks of the estimated time, ");
    assert_contains(file_content(out), "\"estimated\"");
    assert_contains(unwrapped(report_of(out)), "estimated measured +- ratio verdict in all");
    assert_contains(report_of("--format", "html", out), "<td>estimated ");
}

TEST(saved_results_are_judged_alike) {
    need_time_model();
    need_perf();
    const char *out = scratch_path("compared.json"), *count = scratch_path("count.json");
    const char *sim = simulated("slow.json", "--time " SLOW " -- " CHASE);
    assert_status(run_shell("$CACHECHECK count -q -F 999 -o %s -- " CHASE, count), 0);
    assert_status(cachecheck("compare", "--strict", "-o", out, sim, count), 1);
    assert_chase_diverges(out);
}

TEST(perf_stat_s_clock_and_branches_stand_beside_ours) {
    need_time_model();
    const char *out = scratch_path("imported.json");
    const char *sim = simulated("slow.json", "--time " SLOW " -- " CHASE);
    char *text =
        string_format("%.2f,msec,task-clock,1000,100.00,,\n"
                      "%" PRIu64 ",,branches:u,1000,100.00,,\n"
                      "123456789,,branch-misses:u,1000,100.00,,\n",
                      1.1e-6 * (double)total_in(sim, "time.ns"), 2 * total_in(sim, "branches"));
    struct run run = cachecheck("compare", "-o", out, sim, scratch_file("perf.csv", text));
    free(text);
    assert_status(run, 0);
    const struct comparison *rows = rows_load(out);
    assert_verdict(row_named(rows, "task-clock"), VERDICT_AGREES);
    assert_verdict(row_named(rows, "cpu-clock"), VERDICT_UNAVAILABLE);
    assert_verdict(row_named(rows, "branches"), VERDICT_DIVERGES);
    assert_verdict(row_named(rows, "branch-misses"), VERDICT_MEASURED_ONLY);
    assert_contains(run.out, "the model estimates");
    assert_contains(unwrapped(run.out), "no function's time is checked");
}

TEST(a_program_that_varies_never_diverges_in_time) {
    need_time_model();
    need_perf();
    const char *out = scratch_path("varies.json");
    struct run run =
        run_shell("cd %s && $CACHECHECK run --time -q -r1 -e cs " SLOW " -o %s -- sh -c "
                  "'[ -e done ] || { : > done; exec \"$@\"; }' sh " CHASE,
                  scratch_path("."), out);
    assert_status(run, 0);
    const struct comparison_row *total = row_named(rows_load(out), "task-clock");
    assert_verdict(total, VERDICT_INCONCLUSIVE);
    assert_contains(total->reason, "does not do the same in every run");
}

static json_t *result_of_prefetching(const char *option) {
    const char *out = scratch_path("prefetching.json");
    struct run run = run_shell("$CACHECHECK run %s -q -r1 -e cs --what-if --fixed-layout --machine "
                               "generic -o %s -- %s yes",
                               option, out, TEST_PROGRAM("measured/prefetching"));
    assert_status(run, 0);
    if (strstr(run.err, "randomisation"))
        skip_because("address randomisation cannot be turned off here");
    struct error error;
    json_t *result = result_load(out, &error);
    assert_succeeds(result, &error);
    return result;
}

// The stream has software prefetches only under --time.
TEST(the_effects_are_the_same_with_and_without_time) {
    need_time_model();
    json_t *plain = result_of_prefetching(""), *timed = result_of_prefetching("--time");
    assert_true(json_object_size(json_object_get(plain, "what_if")) > 0);
    assert_true(json_equal(json_object_get(plain, "what_if"), json_object_get(timed, "what_if")));
    json_decref(plain);
    json_decref(timed);
}
