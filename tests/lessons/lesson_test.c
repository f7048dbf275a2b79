#include "lessons/experiment.h"

#include "support/workloads.h"

#include <math.h>

static struct lesson_plan simulate_lesson(const struct lesson *lesson, const char *changes) {
    need_translator();
    struct machine machine = machine_generic();
    struct lesson_plan plan;
    struct experiment experiment = {0};
    struct error error;
    assert_succeeds(machine_set_list(&machine, changes, &error), &error);
    assert_succeeds(lesson_plan(lesson, &machine, &plan, &error), &error);
    assert_succeeds(experiment_run(&experiment, lesson, &plan, &error), &error);
    return plan;
}

static void assert_textbook(const struct lesson_plan *plan) {
    const double textbook[] = {1.25, 0.5, 2.0}; // ijk, kij, jki
    const struct lesson_case *each = &plan->cases.items[4];
    assert_string_equal(each->series, "32-byte lines");
    for (size_t i = 0; i < COUNT_OF(textbook); i++, each++)
        assert_true(fabs((double)each->simulated / (double)each->steps - textbook[i]) < 0.005);
}

static void assert_formulas_hold(const char *changes) {
    for (const struct lesson *const *lesson = lessons; *lesson; lesson++) {
        if (SANITIZED && *lesson == lesson_find("matrix-multiply"))
            continue; // the longest by far, and no code of its own
        struct lesson_plan plan = simulate_lesson(*lesson, changes);
        assert_true(plan.cases.count > 0);
        vector_each (each, &plan.cases)
            if (!each->has_simulated ||
                fabs((double)each->simulated - each->predicted) > 0.01 * each->predicted)
                fail_because("%s %s (%s): predicted %.0f, simulated %.0f %s", (*lesson)->name,
                             each->arguments, each->series, each->predicted,
                             (double)each->simulated, each->problem ?: "");
        if (*lesson == lesson_find("matrix-multiply"))
            assert_textbook(&plan);
        lesson_plan_free(&plan);
    }
}

TEST(formulas_hold_on_generic) {
    assert_formulas_hold("l1d.size=32K");
}

TEST(formulas_hold_on_48k_12_ways) {
    if (SANITIZED)
        skip_because("one machine is enough with the sanitizers");
    assert_formulas_hold("l1d.size=48K,l1d.ways=12");
}

TEST(thrashing_is_counted_set_by_set) {
    assert_int_equal(lines_that_thrash(64, 8, 1, 512), 0);
    assert_int_equal(lines_that_thrash(64, 8, 1, 514), 18); // two sets of nine
    assert_int_equal(lines_that_thrash(64, 8, 32, 16), 0);  // two sets of eight
    assert_int_equal(lines_that_thrash(64, 8, 32, 18), 18);
}

TEST(lessons_are_listed_and_a_wrong_name_is_refused) {
    struct run run = cachecheck("lesson");
    for (const struct lesson *const *lesson = lessons; *lesson; lesson++)
        assert_contains(run.out, (*lesson)->name);
    run = cachecheck("lesson", "strides");
    assert_status(run, 125);
    run = cachecheck("lesson", "stride", "--set", "l1d.size=0");
    assert_status(run, 125);
    assert_contains(run.err, "l1d");
}

TEST(a_copy_of_the_executable_teaches_and_leaves_nothing_behind) {
    need_translator();
    struct run run = run_shell("cd %s && mkdir tmp && cp $CACHECHECK . && TMPDIR=tmp ./cachecheck "
                               "lesson split-loads --machine generic --csv l.csv && rmdir tmp",
                               scratch_path("."));
    assert_status(run, 0);
    assert_fits_80_columns(run.out);
    assert_contains(run.out, "measured ns");
    assert_contains(file_content(scratch_path("l.csv")), "\n,60,splits,32000,32000,32000,");
}

TEST(a_student_s_change_is_run_and_never_overwritten) {
    need_translator();
    struct run run = run_shell(
        "cd %s && $CACHECHECK lesson split-loads --source mine && cd mine && "
        "sed -i 's/LINES = 32/LINES = 16/' split_loads.c && cc -O1 -o w split_loads.c && "
        "$CACHECHECK lesson split-loads -q --machine generic --no-measure --workload w --csv -",
        scratch_path("."));
    assert_status(run, 0);
    assert_contains(run.out, "\n,60,splits,32000,32000,16000,,,,,,,,,\n");
    run = cachecheck("lesson", "split-loads", "--source", scratch_path("mine"));
    assert_status(run, 125);
    assert_contains(file_content(scratch_path("mine/split_loads.c")), "LINES = 16");
}
