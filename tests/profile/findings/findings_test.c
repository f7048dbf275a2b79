// Each workload has one known fault, or none.
#include "support/results.h"

#include <jansson.h>
#include <string.h>

// The findings of a command on the generic machine, on one line.
static const char *findings_in(const char *folder, const char *command) {
    const char *report = report_of(simulated("why.json", "--why %s%s", folder, command));
    assert_fits_80_columns(report);
    char *text = (char *)unwrapped(report), *end = strstr(text, " level size ");
    assert_non_null(end);
    *end = '\0';
    return text;
}

static const char *findings_of(const char *workload) {
    return findings_in(WORKLOAD(""), workload);
}

static const char *only_finding_of(const char *command) {
    const char *text = findings_in(TEST_PROGRAM("findings/"), command);
    if (occurrences(text, " - ") != 1)
        fail_because("not one finding in: %s", text);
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
    assert_contains(text, "walk it in the order in which it is stored");
    assert_int_equal(occurrences(text, " - "), 1);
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

TEST(an_atomic_that_is_a_call_gets_its_line_from_call_stacks) {
    const char *text = findings_in(TEST_PROGRAM("findings/"), "outlined 8 10000");
    assert_int_equal(occurrences(text, "Simulate with -g"), strcmp(ARCH, "aarch64") == 0);
    text = findings_in("-g " TEST_PROGRAM("findings/"), "outlined 8 10000");
    assert_contains(text, "writes offset 8 at false_sharing.c:");
    assert_null(strstr(text, "Simulate with -g"));
}

TEST(a_walk_in_order_over_wide_records_is_told_only_to_narrow_them) {
    const char *const commands[] = {"walks records", "walks backwards"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        const char *text = only_finding_of(commands[i]);
        assert_contains(text, "Wide records: walks.c:");
        assert_contains(text, "stride is 216 bytes");
        assert_null(strstr(text, "in the order"));
        assert_null(strstr(text, "Padding"));
    }
}

// 20,000 lines, spread unevenly, in a cache of 20,480.
TEST(records_that_only_just_fit_a_lower_level_are_not_told_to_pad) {
    const char *text = unwrapped(report_of(
        simulated("why.json", "--why --set l3.size=1280K,l3.ways=20,l2.size=256K %s rounds",
                  TEST_PROGRAM("findings/walks"))));
    assert_true(total_in(scratch_path("why.json"), "l3.conflict") > 1000);
    assert_contains(text, "Wide records:");
    assert_null(strstr(text, "Padding"));
}

TEST(records_of_a_page_each_conflict_but_have_no_rows) {
    const char *text = only_finding_of("walks page_records");
    assert_contains(text, "stride of 4,096 bytes reaches 1 of the 64 sets");
    assert_contains(text, "Padding each record");
    assert_null(strstr(text, "in the order"));
}

TEST(columns_of_a_narrow_matrix_are_no_records) {
    const char *text = only_finding_of("walks narrow_columns");
    assert_contains(text, "at a stride of 32 bytes");
    assert_contains(text, "walk it in the order in which it is stored");
}

TEST(a_hash_table_with_evenly_spaced_keys_is_no_matrix) {
    const char *text = only_finding_of("walks hashed_keys");
    assert_contains(text, "Poor use of lines:");
    assert_null(strstr(text, "tiles"));
    text = findings_in(TEST_PROGRAM("findings/"), "containers hash_map");
    // AArch64 loads two of the map's fields as a pair, which splits at some addresses of the stack.
    int splits = strcmp(ARCH, "aarch64") ? 0 : !!strstr(text, " - Split accesses:");
    assert_int_equal(occurrences(text, " - "), 2 + splits);
    assert_int_equal(occurrences(text, " - Poor use of lines:"), 2);
    assert_contains(text, "from containers.cpp:14 [buckets]");
    assert_contains(text, "from containers.cpp:14 [nodes]");
    assert_null(strstr(text, "tiles"));
    assert_contains(only_finding_of("walks short_columns"), "each line: walk it in the order");
}

// The rows and the array that holds them come from one line.
TEST(a_vector_of_vectors_has_columns_and_a_list_has_no_records) {
    assert_contains(only_finding_of("containers nested_vectors"), "walk it in the order");
    assert_contains(only_finding_of("containers list"), "many small blocks: keep them in one");
}

TEST(two_blocks_on_one_line_keep_their_stride) {
    assert_contains(only_finding_of("walks two_blocks"), "stride of 8,192 bytes");
}

// Ten arrays in a set of eight ways, on four lines of source.
TEST(arrays_that_share_sets_make_one_finding) {
    const char *text = only_finding_of("walks aligned_arrays");
    assert_contains(text, "and 8 other objects");
    assert_contains(text, "Padding of 64 bytes between the arrays");
}

TEST(a_table_that_is_just_too_large_is_not_told_to_pad) {
    const char *text = findings_in(TEST_PROGRAM("findings/"), "walks just_too_large");
    const char *path = scratch_path("why.json");
    assert_true(total_in(path, "l1d.conflict") > total_in(path, "l1d.misses") / 2);
    assert_null(strstr(text, "Conflicts"));
}

TEST(a_stream_is_not_told_to_align_what_misses_anyway) {
    assert_contains(findings_in(TEST_PROGRAM("findings/"), "walks unaligned_stream"),
                    "No findings.");
}

// 400,400 misses on `grid`, and 64,000 conflicts on `pages`.
TEST(the_largest_finding_is_first_in_text_and_in_html) {
    const char *text = findings_in(TEST_PROGRAM("findings/"), "walks small_then_large");
    assert_contains(text, "Findings: - Large stride:");
    assert_contains(text, "- Conflicts:");
    const char *html = report_of("--format=html", scratch_path("why.json"));
    const char *first = strstr(html, "<b>Large stride:");
    assert_non_null(first);
    assert_contains(first, "<b>Conflicts:");
}

// Each thread writes its own word 50,000 times, and the common one 100 times.
TEST(a_rare_common_write_does_not_hide_false_sharing) {
    const char *text = only_finding_of("threads rarely_common");
    assert_contains(text, "False sharing:");
    assert_contains(text, "writes offset 8 at");
    assert_contains(text, "writes offset 16 at");
    assert_int_equal(occurrences(text, "(50,000 times)"), 2);
    assert_int_equal(occurrences(text, "writes offset 0 at"), 2);
    assert_int_equal(occurrences(text, "(100 times)"), 2);
    assert_contains(text, "99.8% of these writes are falsely shared. Give each thread's data");
}

TEST(a_rare_private_write_does_not_hide_true_sharing) {
    const char *text = only_finding_of("threads rarely_own");
    assert_contains(text, "True sharing:");
    assert_contains(text, "0.2% of these writes are falsely shared. Padding will not help");
}

TEST(even_shares_get_both_cures) {
    const char *text = only_finding_of("threads both");
    assert_contains(text, "50.0% of these writes are falsely shared");
    assert_contains(text, "its own line");
    assert_contains(text, "its own copy");
}

TEST(the_cure_of_true_sharing_fits_its_cause) {
    assert_contains(only_finding_of("threads locking"), "take the lock less often");
    assert_contains(only_finding_of("threads handing"), "publish the writes in batches");
}

TEST(threads_that_never_live_together_share_nothing) {
    assert_contains(findings_in(TEST_PROGRAM("findings/"), "threads in_turn"), "No findings.");
}

TEST(threads_that_take_alternate_elements_are_told_to_take_halves) {
    assert_contains(only_finding_of("threads alternating"), "give each thread one contiguous part");
}

// The report of the latest result, without what the first release did not save.
static const char *report_as_first_released(void) {
    json_t *result = json_load_file(scratch_path("why.json"), 0, NULL);
    json_t *profile = json_object_get(result, "profile"), *column;
    json_object_del(profile, "shared_offsets");
    size_t i;
    json_array_foreach(json_object_get(json_object_get(profile, "uses"), "columns"), i, column) {
        if (strcmp(json_string_value(column), "refetch") == 0)
            json_string_set(column, "unknown");
    }
    assert_int_equal(json_dump_file(result, scratch_path("old.json"), 0), 0);
    json_decref(result);
    return unwrapped(report_of(scratch_path("old.json")));
}

TEST(an_older_result_gets_the_advice_that_it_can_support) {
    only_finding_of("walks records");
    assert_contains(report_as_first_released(), "If that is a row of a matrix");
    findings_of("false_sharing 8 100000");
    const char *text = report_as_first_released();
    assert_contains(text, "False sharing:");
    assert_contains(text, "writes offset 8 at false_sharing.c:");
}
