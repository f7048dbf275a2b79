// A saved measurement may be read on another machine than the one that took it.
#include "support/results.h"

// As `count` saves it where there is no PMU.
static const char counted[] =
    "{\"format\": \"cachecheck\", \"version\": 1, \"command\": [], \"exit\": 0, "
    "\"measured\": {\"cpu\": \"zen3\", \"events\": [{\"name\": \"instructions:u\", "
    "\"evidence\": \"pmu\", \"status\": \"not-supported\", \"value\": null, "
    "\"reason\": \"this machine has no PMU; measure on one that has, and give its "
    "'perf stat' output to 'cachecheck compare'\"}]}}";

static void assert_blames_the_measured_machine(const char *output) {
    assert_contains(unwrapped(output), "the measured machine");
    assert_contains(output, "PMU");
    assert_null(strstr(unwrapped(output), "this machine"));
}

TEST(a_missing_pmu_is_that_of_the_measured_machine) {
    scratch_file("one.lackey", "I  400,4\n L 0,1\n");
    const char *simulation = simulated("simulated.json", "--trace one.lackey");
    const char *count = scratch_file("count.json", counted), *both = scratch_path("both.json");
    assert_blames_the_measured_machine(report_of(count));
    assert_blames_the_measured_machine(
        checked_output(cachecheck("compare", "-o", both, simulation, count)));
    assert_blames_the_measured_machine(report_of(both));
    assert_blames_the_measured_machine(report_of("--format=html", both));
}
