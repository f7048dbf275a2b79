// Each workload has one known fault, or none.
#include "support/results.h"

// The findings of a workload on the generic machine, on one line.
static const char *findings_of(const char *workload) {
    const char *report = report_of(simulated("why.json", "--why %s%s", WORKLOAD(""), workload));
    assert_fits_80_columns(report);
    char *text = (char *)unwrapped(report), *end = strstr(text, " level size ");
    assert_non_null(end);
    *end = '\0';
    return text;
}

TEST(a_sum_by_rows_has_none) {
    assert_contains(findings_of("rows_columns rows 8"), "No findings.");
    assert_contains(findings_of("rows_columns rows 256"), "No findings.");
    assert_contains(findings_of("published_sum rows 1000"), "No findings.");
    assert_contains(findings_of("struct_layout arrays 1"), "No findings.");
}

// A row of 256 doubles is 32 lines, and 64 sets / 32 = 2.
TEST(the_matrix_multiply_blames_b) {
    const char *text = findings_of("matrix_multiply ijk 256");
    assert_contains(text, "Conflicts: matrix_multiply.c:");
    assert_contains(text, "double(*b)[");
    assert_contains(text, "stride of 2,048 bytes reaches 2 of the 64 sets, so it evicts itself");
    const char *path = scratch_path("why.json");
    const char *top = report_of("--format=csv", "--by=data", "--top=1", path);
    assert_true(csv_sum(top, "", "l1d.misses") > total_in(path, "l1d.misses") / 100 * 99);
    assert_true(csv_sum(top, "", "l1d.conflict") > csv_sum(top, "", "l1d.misses") / 2);
}

TEST(an_unrolled_loop_has_the_stride_that_was_written) {
    const char *path = simulated("unrolled.json", "--why %s", TEST_PROGRAM("naming/unrolled"));
    assert_contains(unwrapped(report_of(path)), "on grid, which is");
    assert_contains(unwrapped(report_of(path)), "stride of 2,048 bytes reaches 2 of the 64 sets");
}

// A column of 1,001 lines overflows the cache, and its 1,001 pages the TLB. 8 bytes of 64 are used.
TEST(long_columns_have_a_large_stride_and_outrun_the_tlb) {
    const char *text = findings_of("rows_columns columns 1001");
    assert_contains(text, "Large stride: rows_columns.c:");
    assert_contains(text, "stride is 8,008 bytes, and 12.5% of each line");
    assert_contains(text, "TLB reach: rows_columns.c:");
    assert_contains(text, "64 entries reach 256K");
    assert_null(strstr(text, "Conflicts"));
}

TEST(one_field_of_a_struct_uses_lines_poorly) {
    const char *text = findings_of("struct_layout structs 1");
    assert_contains(text, "Poor use of lines: struct_layout.c:");
    assert_contains(text, "Only 12.5% of each 64-byte line");
}

TEST(only_loads_across_an_edge_are_split) {
    assert_contains(findings_of("split_loads 64 60 100"), "Split accesses: split_loads.c:");
    assert_contains(findings_of("split_loads 64 56 100"), "No findings.");
}

TEST(false_sharing_is_told_from_true_sharing_and_from_none) {
    const char *text = findings_of("false_sharing 8 100000");
    assert_contains(text, "False sharing:");
    assert_contains(text, "writes offset 0 at false_sharing.c:");
    assert_contains(text, "writes offset 8 at false_sharing.c:");
    text = findings_of("false_sharing 0 100000");
    assert_contains(text, "True sharing:");
    assert_null(strstr(text, "False"));
    assert_contains(findings_of("false_sharing 64 100000"), "No findings.");
}
