// `run --why` against the stand-in for a PMU, whose samples have the addresses of page faults.
#include "compare/cross_check.h"
#include "compare/rows.h"
#include "counters/fake_pmu.h"
#include "counters/known.h"
#include "counters/timing/calibrate.h"
#include "support/results.h"

#include <unistd.h>

#define OBJECTS TEST_PROGRAM("measured/objects")
#define FIRST "objects.c:35"
#define SECOND "objects.c:38"

static struct fake_pmu pmu;
static struct cross_check check;

AFTER_EACH_TEST {
    fake_pmu_remove();
    cross_check_free(&check);
    check = (struct cross_check){0};
}

static void need_faults(void) {
    need_translator();
    need_perf();
    if (getpagesize() != 4096)
        skip_because("the program faults once for each 4K");
}

static void run_objects(struct fake_pmu with, const char *events) {
    need_faults();
    cross_check_free(&check);
    pmu = with;
    pmu.counters = 8;
    pmu.samples_all = true;
    fake_pmu_install(&pmu);
    struct cross_check_request request = {
        .simulation = {.subject.launch.argv = (char *[]){OBJECTS, NULL},
                       .machine = machine_generic(),
                       .options.why = true},
        .plan.repeats = 1};
    struct error error;
    assert_true(!events || events_parse(&request.plan.events, events, cpu_host(), &error));
    assert_succeeds(cross_check(&request, &check, &error), &error);
    vector_free(&request.plan.events.list);
    if (check.simulation.outcome.notices[TRACE_RANDOMISED])
        skip_because("address randomisation cannot be turned off here");
    assert_int_equal(check.measurement.ending.status, 0); // the two blocks had one address
}

static uint64_t samples_of(const char *event, const char *object) {
    const struct profile *profile = check.simulation.profile;
    char name[128];
    snprintf(name, sizeof name, "samples.%s", event);
    unsigned quantity;
    struct error error;
    assert_succeeds(profile_quantity_find(profile, name, &quantity, &error), &error);
    uint64_t sum = 0;
    vector_each (use, &profile->uses)
        if (!strcmp(profile_name(profile, profile->objects.items[use->object].name), object))
            sum += tally_get(&profile->tallies, use->tally, quantity);
    return sum;
}

static const struct comparison_row *data_row(const char *event, const char *object, bool judged) {
    vector_each (row, &check.comparison.rows)
        if (row->place == PLACE_DATA && !strcmp(row->event, event) && !strcmp(row->name, object) &&
            !row->metric != judged)
            return row;
    fail_because("%s has no row for %s", event, object);
    return NULL;
}

static void assert_loads_are_placed(const char *event) {
    assert_int_equal(samples_of(event, "table"), 400);
    assert_int_equal(samples_of(event, FIRST), 1000);
    assert_int_equal(samples_of(event, SECOND), 600); // and not the stores
    assert_contains(data_row(event, "table", false)->reason, "L2 100%; mean latency 2 cycles");
    assert_contains(data_row(event, FIRST, false)->reason, "memory 100%");
}

TEST(a_miss_event_is_judged_by_object_where_addresses_were_reused) {
    run_objects((struct fake_pmu){.precision = 2}, "L1-dcache-load-misses");
    const char *event = "L1-dcache-load-misses:u";
    assert_int_equal(samples_of(event, "table"), 400);
    assert_int_equal(samples_of(event, FIRST), 1000);
    assert_int_equal(samples_of(event, SECOND), 700);
    const struct meaning *meaning = meaning_find("L1-dcache-load-misses", cpu_host()->family);
    if (meaning && meaning->metric) {
        const struct comparison_row *row = data_row(event, FIRST, true);
        assert_true(row->simulated == 1000 && row->measured.low < 1000 &&
                    row->measured.high > 1000);
    }
}

TEST(run_samples_intels_load_latency) {
    for (enum fake_loads loads = FAKE_LOAD_LATENCY; loads < FAKE_IBS; loads++) {
        run_objects((struct fake_pmu){.precision = 2, .is_intel = true, .loads = loads}, NULL);
        assert_loads_are_placed("cpu/mem-loads,ldlat=30/u");
        // The model has its 400 loads miss L2, and the samples say that none did.
        assert_verdict(data_row("cpu/mem-loads,ldlat=30/u", "table", true), VERDICT_DIVERGES);
    }
}

TEST(load_latency_is_sampled_on_the_performance_cores) {
    run_objects((struct fake_pmu){.precision = 2,
                                  .is_intel = true,
                                  .hybrid = true,
                                  .loads = FAKE_LOAD_LATENCY_WITH_LEADER},
                "mem-loads");
    assert_loads_are_placed("mem-loads:u");
}

TEST(run_samples_ibs_with_and_without_the_drivers_filter) {
    run_objects((struct fake_pmu){.loads = FAKE_IBS, .forbids_kernel = true}, NULL);
    assert_loads_are_placed("ibs_op/cnt_ctl=1/u");
    assert_true(data_row("ibs_op/cnt_ctl=1/u", FIRST, true)->measured.value > 0.45);
    bool timed = false;
    vector_each (row, &check.comparison.rows)
        timed |= comparison_row_is_timed(row);
    assert_true(timed || !timing_check_possible(&(struct error){0}));
    vector_each (event, &check.measurement.sampled)
        assert_true(!strstr(event->name, "ibs_op") ||
                    event->events == event->samples * event->period);
    run_objects((struct fake_pmu){.loads = FAKE_IBS_UNFILTERED}, "ibs_op//");
    assert_loads_are_placed("ibs_op//u");
}

TEST(a_refusal_costs_only_that_evidence) {
    static const struct {
        struct fake_pmu pmu;
        const char *event, *reason;
    } cases[] = {
        {{.loads = FAKE_NO_LOADS}, "mem-loads samples", "neither"},
        {{.loads = FAKE_LOAD_LATENCY, .is_intel = true}, "cpu/mem-loads", "PEBS"},
        {{.loads = FAKE_IBS_UNFILTERED, .forbids_kernel = true}, "ibs_op", "perf_event_paranoid"},
        {{.loads = FAKE_IBS_FOR_CPUS_ONLY}, "ibs_op", "Linux 6.2"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        run_objects(cases[i].pmu, NULL);
        const struct comparison_row *row = row_named(&check.comparison, cases[i].event);
        assert_verdict(row, VERDICT_UNAVAILABLE);
        assert_contains(row->reason, cases[i].reason);
        assert_string_equal(check.unmeasured.message, "");
        assert_true(row_named(&check.comparison, "instructions")->measured.value > 0);
    }
}

// No stand-in is needed for this.
TEST(a_saved_result_has_its_samples_by_data) {
    need_faults();
    const char *out = scratch_path("faults.json");
    struct run run =
        cachecheck("run", "--why", "-e", "page-faults", "-c", "1", "-o", out, "--", (OBJECTS));
    assert_status(run, 0);
    if (strstr(run.err, "randomisation"))
        skip_because("address randomisation cannot be turned off here");
    const char *csv = report_of("--by", "data", "--format", "csv", out);
    const char *column = "samples.page-faults:u";
    assert_int_equal(csv_sum(csv, FIRST, column), 1000);
    assert_int_equal(csv_sum(csv, SECOND, column), 700);
    assert_int_equal(csv_sum(csv, "", column),
                     csv_sum(report_of("--format", "csv", out), "", column));
}
