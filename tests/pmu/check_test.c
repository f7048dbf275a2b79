#include "pmu/check.h"

#include "counters/events/cpu.h"
#include "counters/fake_pmu.h"
#include "support/tool.h"

#include <jansson.h>
#include <unistd.h>

AFTER_EACH_TEST {
    fake_pmu_remove();
}

static struct estimate about(double value, double reach) {
    return (struct estimate){value, value - reach, value + reach};
}

// Half a miss and two loads for each step.
static void assert_verdicts(enum cache_level level, struct estimate counted, struct estimate timed,
                            enum verdict model, enum verdict timing) {
    struct lesson_case each = {.metric = METRIC_CACHE(level, CACHE_MISSES),
                               .steps = 10,
                               .rounds = 10,
                               .predicted = 50,
                               .loads = 200,
                               .counted = counted,
                               .timed = timed};
    assert_int_equal(pmu_judge(&each).model, model);
    assert_int_equal(pmu_judge(&each).timing, timing);
}

TEST(the_counter_is_judged_against_paper_and_the_timed_loads_against_it) {
    struct estimate half = about(0.5, 0.01), none = about(NAN, 0);
    // Timing may be off by 2 x 0.15 in l1d, and by 2 x 0.05 in l2.
    assert_verdicts(LEVEL_L1D, half, about(0.3, 0.02), VERDICT_AGREES, VERDICT_AGREES);
    assert_verdicts(LEVEL_L2, half, about(0.3, 0.02), VERDICT_AGREES, VERDICT_DIVERGES);
    assert_verdicts(LEVEL_L2, half, about(0.5, 0.2), VERDICT_AGREES, VERDICT_INCONCLUSIVE);
    assert_verdicts(LEVEL_L2, about(0.1, 0), about(0.1, 0), VERDICT_DIVERGES, VERDICT_AGREES);
    assert_verdicts(LEVEL_L1D, half, none, VERDICT_AGREES, VERDICT_UNAVAILABLE);
    assert_verdicts(LEVEL_L1D, none, half, VERDICT_UNAVAILABLE, VERDICT_UNAVAILABLE);
}

static const char *printed;

static bool check(const char *lesson, const char *known_loads, unsigned counters) {
    static struct fake_pmu pmu;
    pmu = (struct fake_pmu){.counters = counters};
    fake_pmu_install(&pmu);
    if (!counters)
        run_shell("rm -r '%s'/*", perf_seam.devices);
    unlink(scratch_path("pmu.json"));
    FILE *out = fopen(scratch_path("out"), "w");
    const struct lesson *const chosen[] = {lesson ? lesson_find(lesson) : NULL, NULL};
    bool passed = pmu_check(chosen, known_loads, scratch_path("pmu.json"), out);
    fclose(out);
    printed = file_content(scratch_path("out"));
    return passed;
}

TEST(without_a_pmu_it_fails_and_writes_nothing) {
    assert_false(check("stride", NULL, 0));
    assert_contains(printed, "FAILED: this machine has no PMU");
    assert_int_not_equal(access(scratch_path("pmu.json"), F_OK), 0);
}

// The stand-in counts the same in every run, and so nothing for a kernel.
TEST(a_lesson_that_diverges_is_a_result_and_the_file_names_nothing_local) {
    need_translator();
    bool passed = check("replacement", NULL, 32);
    if (cpu_host()->family == CPU_GRACEMONT)
        skip_because("this CPU has no counter of L1 misses");
    assert_true(passed);
    assert_contains(printed, "model: 0 agree, 2 diverge");
    assert_contains(printed, "skipped: the known answers");
    assert_null(strstr(file_content(scratch_path("pmu.json")), "\"/"));
    json_t *file = json_load_file(scratch_path("pmu.json"), 0, NULL);
    const char *cpu, *event;
    double predicted, counted;
    assert_int_equal(json_unpack(file, "{s{ss} s[{ss sf s{sf}}]}", "cpu", "name", &cpu, "cases",
                                 "event", &event, "predicted", &predicted, "counted", "value",
                                 &counted),
                     0);
    assert_string_equal(cpu, cpu_host()->name);
    assert_true(*event && predicted == 1 && counted == 0);
    json_decref(file);
}

TEST(a_counter_that_sees_no_flushed_line_fails_the_known_answers) {
    need_timing();
    need_x86_64_programs();
    bool passed = check(NULL, TEST_PROGRAM("x86_64/subjects/known_loads"), 32);
    if (strstr(printed, "the clock could not tell"))
        skip_because("the clock is too noisy");
    assert_false(passed);
    assert_contains(printed, "FAILED: timed loads and the counter diverge");
    assert_contains(file_content(scratch_path("pmu.json")), "\"mixed 100\"");
}
