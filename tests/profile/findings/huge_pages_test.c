// By default the model ignores a program's request for huge pages, and a finding must say so.
#include "support/results.h"

#include <string.h>
#include <unistd.h>

#define PAGES TEST_PROGRAM("findings/pages")

static void assert_told_of_the_request(const char *result) {
    const char *text = unwrapped(report_of(result));
    assert_contains(text, "the model ignored the request");
    assert_contains(text, "--set memory.huge=madvise");
    assert_null(strstr(text, "use 2M pages"));
}

TEST(a_program_that_did_not_ask_is_told_to_use_them) {
    const char *text = unwrapped(report_of(simulated("why.json", "--why %s", PAGES)));
    assert_contains(text, "TLB reach: pages.c:");
    assert_contains(text, "use 2M pages");
}

TEST(a_request_survives_in_a_result_and_in_a_trace) {
    if (access("/sys/kernel/mm/transparent_hugepage", F_OK) != 0)
        skip_because("this kernel has no transparent huge pages");
    assert_told_of_the_request(simulated("why.json", "--why %s ask", PAGES));
    const char *trace = scratch_path("pages.trace");
    const char *program = PAGES;
    checked_output(cachecheck("trace", "-q", "-o", trace, "--", program, "ask"));
    assert_told_of_the_request(simulated("why.json", "--why --trace %s", trace));
}

// Four huge pages take turns in a TLB of two entries.
TEST(memory_that_has_them_is_not_told_to_use_them) {
    if (access("/sys/kernel/mm/transparent_hugepage", F_OK) != 0)
        skip_because("this kernel has no transparent huge pages");
    const char *text = unwrapped(report_of(
        simulated("why.json",
                  "--why --set memory.huge=madvise,dtlb.entries=2,dtlb.ways=2 %s far ask", PAGES)));
    assert_contains(text, "entries reach 4M");
    assert_null(strstr(text, "2M pages"));
    assert_null(strstr(text, "ignored"));
    text = unwrapped(report_of(simulated("why.json", "--why --set memory.huge=madvise %s", PAGES)));
    assert_contains(text, "use 2M pages. This memory got none");
}
