// Timed loads in the machines of `make test-arm`, whose timers have 62.5 MHz and 1 GHz. They have
// no caches, so every load takes the same time.
#include "compare/rows.h"
#include "counters/timing/ticks.h"
#include "support/results.h"

#include <math.h>

static struct run run_with_timer(double tick_ns) {
    if (!getenv("EMULATED_PMU") || ticks_stated_ns() != tick_ns)
        skip_because("this is about an emulated timer with ticks of %.0f ns", tick_ns);
    return cachecheck("run", "--machine", "generic", "-e", "timed-loads", "-o",
                      scratch_path("run.json"), "--", (WORKLOAD("published_sum")), "columns",
                      "500");
}

TEST(a_coarse_timer_is_named) {
    assert_contains(unwrapped(run_with_timer(16).err), "steps of 16 ns, which is too coarse");
}

TEST(a_fine_timer_times_loads_and_finds_no_caches_where_there_are_none) {
    struct run run = run_with_timer(1);
    assert_status(run, 0);
    assert_string_equal(run.out, "124750000\n"); // N x N x (N - 1)
    assert_contains(unwrapped(run.err), "Measured by timing ");
    assert_null(strstr(unwrapped(run.err), "Measured by timing 0 loads"));
    assert_int_equal(occurrences(unwrapped(run.err), "could not tell l1d from l2"), 1);
    size_t in_kernel = 0;
    const struct comparison *comparison = rows_load(scratch_path("run.json"));
    vector_each (row, &comparison->rows) {
        if (!comparison_row_is_timed(row))
            continue;
        assert_true(isnan(row->measured.value));
        assert_verdict(row, VERDICT_INCONCLUSIVE);
        in_kernel += row->name && strcmp(row->name, "sum_columns") == 0;
    }
    assert_int_equal(in_kernel, 5); // three caches and two TLBs
}
