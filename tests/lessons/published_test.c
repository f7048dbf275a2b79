// The rows-and-columns measurement in the course notes cardel/notasUniversidad, at full size. That
// machine had a 32K 8-way L1, and its L1-dcache-load-misses counts read and write misses.
#include "support/workloads.h"

static void assert_reproduced(const char *order, uint64_t counted, uint64_t percent) {
    need_translator();
    if (SANITIZED)
        skip_because("3.5 billion instructions take too long with the sanitizers");
    const char *path = scratch_path("result.json");
    struct run run = cachecheck("sim", "-q", "--machine", "zen3", "-o", path, "--",
                                (WORKLOAD_PATH("published_sum")), order);
    assert_status(run, 0);
    assert_string_equal(run.out, "999900000000\n"); // N x N x (N - 1)
    uint64_t misses = saved_total(path, "l1d.misses"), slack = counted * percent / 100;
    assert_in_range(misses, counted - slack, counted + slack);
    // 3,504,983,954 there; compilers differ by an instruction or two in each loop.
    assert_in_range(saved_total(path, "instructions"), 2800000000, 4200000000);
}

TEST(by_rows_within_5_percent) {
    assert_reproduced("rows", 13219995, 5);
}

TEST(by_columns_within_2_percent) {
    assert_reproduced("columns", 120227697, 2);
}
