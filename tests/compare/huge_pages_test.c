// `run` under memory.huge.
#include "compare/exact/huge_pages.h"
#include "compare/rows.h"
#include "counters/known.h"
#include "counters/native/page_sizes.h"
#include "support/results.h"

#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#define HUGE_PROGRAM TEST_PROGRAM("measured/huge")

static struct run last;

static const struct comparison_row *faults_of(const char *mode) {
    need_translator();
    need_breakpoints();
    if (access("/sys/kernel/mm/transparent_hugepage", F_OK) != 0 || getpagesize() != 4096)
        skip_because("this kernel has no transparent huge pages of 2M");
    const char *out = scratch_path("run.json");
    last = cachecheck("run", "-q", "-e", "page-faults", "--set=memory.huge=madvise", "-o", out,
                      "--", (HUGE_PROGRAM), mode);
    assert_status(last, 0);
    if (strstr(last.err, "randomisation"))
        skip_because("address randomisation cannot be turned off here");
    return row_named(rows_load(out), "page-faults");
}

// Small pages would fault 1,024 times in `visit` alone.
TEST(the_kernel_faults_where_the_model_does) {
    static const char *const modes[] = {"ask", "late,ask", "ask,touch,discard", "ask,grow"};
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        const struct comparison_row *row = faults_of(modes[i]);
        if (strstr(last.err, "grant"))
            skip_because("this kernel does not grant huge pages as asked");
        assert_verdict(row, VERDICT_AGREES);
        assert_true(i || row->measured.value < 1024);
    }
}

TEST(pages_that_were_not_granted_are_named) {
    assert_verdict(faults_of("disable,ask"), VERDICT_INCONCLUSIVE);
    assert_contains(unwrapped(last.err), "did not grant 2 of the model's 2 huge pages");
    assert_contains(file_content(scratch_path("run.json")), "\"page_mismatch\": \"the kernel");
}

TEST(a_ban_on_huge_pages_is_inherited_and_noticed) {
    struct machine machine = machine_generic();
    if (prctl(PR_GET_THP_DISABLE, 0, 0, 0, 0) != 0 || prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0) != 0)
        skip_because("huge pages cannot be turned off and on here");
    const char *by_default = page_sizes_mismatch(&machine).text;
    machine.huge = HUGE_MADVISE;
    const char *advised = page_sizes_mismatch(&machine).text;
    int after = prctl(PR_GET_THP_DISABLE, 0, 0, 0, 0);
    prctl(PR_SET_THP_DISABLE, 0, 0, 0, 0);
    assert_null(by_default);
    assert_contains(advised, "grants no huge pages");
    assert_int_equal(after, 1);
}

static enum verdict reviewed(struct measurement measurement, const char *metric, double measured) {
    struct comparison comparison = {0};
    struct comparison_row *row = comparison_add(&comparison, "event", EVIDENCE_PMU, metric);
    row->simulated = 1000;
    row->measured = (struct estimate){measured, measured, measured};
    row->verdict = VERDICT_DIVERGES;
    huge_pages_review(&measurement, &comparison);
    enum verdict verdict = row->verdict;
    comparison_free(&comparison);
    return verdict;
}

TEST(only_what_other_pages_could_cause_is_put_in_doubt) {
    struct measurement refused = {.page_mismatch = "refused"}, guest = {.guest_huge_pages = true};
    assert_int_equal(reviewed(refused, "stlb.misses", 9000), VERDICT_INCONCLUSIVE);
    assert_int_equal(reviewed(refused, "l1d.misses", 9000), VERDICT_DIVERGES);
    assert_int_equal(reviewed(guest, "dtlb.misses", 9000), VERDICT_INCONCLUSIVE);
    assert_int_equal(reviewed(guest, "dtlb.misses", 10), VERDICT_DIVERGES);
    assert_int_equal(reviewed((struct measurement){0}, "dtlb.misses", 9000), VERDICT_DIVERGES);
}
