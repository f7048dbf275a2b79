#include "plots/gnuplot.h"
#include "support/results.h"

#define MAP "$CACHECHECK map --machine generic "
// The cache of the CS:APP lab.
#define LAB MAP "--set l1d.size=1K,l1d.ways=1,l1d.line=32 "
#define TRANSPOSE "--in transpose -- " TEST_PROGRAM("arrays/transpose")
#define HEAP_ARRAYS "shapes.cpp:33,shapes.cpp:34"

// Two rows of 8 ints, the second read twice; a store far away; and a load of 16 bytes.
static struct run shell(const char *line) {
    scratch_file("t.lackey",
                 " L 1000,4\n L 1004,4\n L 1020,4\n L 1020,4\n S 900004,4\n L 1030,16\n");
    return run_shell("cd %s && %s", scratch_path("."), line);
}

// Element (i, j) of A is in the set of B's (j, i) only if i = j. So A misses at the start of each
// line, and after each diagonal element. A column of B is 32 lines in 8 sets, so B always misses.
TEST(a_transpose_has_the_misses_of_its_derivation_in_each_element) {
    need_translator();
    struct run run = shell(LAB "--ignore stack --array A,B --csv - " TRANSPOSE);
    assert_status(run, 0);
    for (int i = 0; i < 32; i++) {
        for (int j = 0; j < 32; j++) {
            char row[64];
            snprintf(row, sizeof row, "\nA,%d,%d,1,1,1,%d\n", i, j, j % 8 == 0 || j == i + 1);
            assert_contains(run.out, row);
            snprintf(row, sizeof row, "\nB,%d,%d,1,1,1,1\n", i, j);
            assert_contains(run.out, row);
        }
    }
    assert_contains(unwrapped(run.err), "A 32 32 4 1,024 156 15.2% B 32 32 4 1,024 1,024 100.0%");
    assert_null(strstr(run.err, "guess"));
}

TEST(the_default_arrays_are_those_that_miss_most_as_a_report_counts_them) {
    need_translator();
    const char *map = checked_output(shell(LAB "--csv - " TRANSPOSE " 8"));
    const char *result =
        simulated("r.json", "--why --set l1d.size=1K,l1d.ways=1,l1d.line=32 " TRANSPOSE " 8");
    const char *report = report_of("--by=data", "--format=csv", result);
    assert_int_equal(csv_sum(map, "", "accesses"), 2 * 1024);
    assert_int_equal(csv_sum(map, "A,", "misses"), csv_sum(report, "A,", "l1d.misses"));
    assert_int_equal(csv_sum(map, "B,", "misses"), csv_sum(report, "B,", "l1d.misses"));
}

TEST(shapes_come_from_types_and_heap_blocks_and_threads_count_together) {
    need_translator();
    struct run run = shell(MAP "--in walk --csv m.csv --array nested,local," HEAP_ARRAYS
                               " -- " TEST_PROGRAM("arrays/shapes"));
    assert_status(run, 0);
    assert_fits_80_columns(run.err);
    const char *table = unwrapped(run.err);
    assert_contains(table, "data::nested 10 24 2 480 ");
    assert_contains(table, "local 15 7 4 210 ");
    assert_contains(table, " 12 40 8 960 ");
    assert_contains(table, "12 heap blocks of 320 bytes");
    assert_contains(table, " 20 20 4 800 ");
}

TEST(ranges_of_a_trace_have_shapes_of_their_own) {
    struct run run = shell(LAB "--array 0x1000+64,0x900000..0x900010 --row 8,1 --element 4 "
                               "--csv - --trace t.lackey");
    assert_string_equal(checked_output(run), "array,row,column,rows,columns,accesses,misses\n"
                                             "0x1000+64,0,0,1,1,1,1\n0x1000+64,0,1,1,1,1,0\n"
                                             "0x1000+64,1,0,1,1,2,1\n0x1000+64,1,4,1,1,1,0\n"
                                             "0x900000..0x900010,1,0,1,1,1,1\n");
}

// Words 8 and 19 are in one array of 12 words, and word 20 is past it. A line holds 8 words.
TEST(ranges_count_words_as_the_trace_does) {
    struct run run = shell("echo 8 9 19 20 | " LAB
                           "--word 4 --array 8..20 --row 4 --element 4 --csv - --trace -");
    assert_string_equal(checked_output(run),
                        "array,row,column,rows,columns,accesses,misses\n"
                        "8..20,0,0,1,1,1,1\n8..20,0,1,1,1,1,0\n8..20,2,3,1,1,1,1\n");
}

TEST(a_row_is_suggested_for_an_array_whose_start_is_used_as_a_smaller_matrix) {
    need_translator();
    struct run run =
        shell(LAB "--in fill --array A --csv m.csv -- " TEST_PROGRAM("arrays/leading"));
    assert_status(run, 0);
    assert_contains(unwrapped(run.err), "only the first 1,024 elements were used");
    assert_contains(unwrapped(run.err), "try --row 32");
}

// Both lines of the first array are in one page.
TEST(a_trace_is_parted_into_arrays_at_its_gaps_and_any_level_can_be_shown) {
    struct run run = shell(LAB "--level dtlb --row 8 --csv - --trace t.lackey");
    assert_contains(checked_output(run),
                    "\n0x1000,0,0,1,1,1,1\n0x1000,0,1,1,1,1,0\n0x1000,1,0,1,1,2,0\n");
    assert_contains(run.out, "\n0x900004,0,0,1,1,1,1\n");
}

// 600 rows of 512 bytes, with one load from each line, make cells of 4 rows by 2 columns.
TEST(a_large_array_is_counted_in_tiles) {
    struct run run = shell("seq 0 64 307199 | awk '{ printf \" L %x,1\\n\", $1 }' | " MAP
                           "--array 0+300K --row 512 --element 1 --csv - --plot big.png --trace -");
    assert_contains(checked_output(run), "\n0+300K,596,448,4,2,4,4\n");
    assert_int_equal(occurrences(run.out, ",4,2,4,4\n"), 150 * 8);
    assert_int_equal(csv_sum(run.out, "", "accesses"), 600 * 8);
}

TEST(the_pictures_show_hits_misses_and_the_rest_of_a_wide_load) {
    if (!gnuplot_is_installed())
        skip_because("gnuplot is not installed");
    struct run run = shell("cp t.lackey '`id`' && " LAB
                           "--array 0x1000+64 --row 8 --plot - --plot m.svg --trace '`id`'");
    assert_status(run, 0);
    assert_contains(run.err, "0 |#.      |\n");
    assert_contains(run.err, "1 |o   ....|\n");
    assert_contains(file_content(scratch_path("m.svg")), "2 misses in 5 accesses");
    assert_contains(file_content(scratch_path("m.svg")), "`id`");
}

TEST(bad_maps_are_refused) {
    static const char *const cases[][2] = {
        {"--array A", "give a range"},
        {"--array 0x1000", "the end of the range"},
        {"--array 0x2000..0x1000", "empty"},
        {"--array 0xffffffffffffffff+2", "last address"},
        {"--array 0x5000+4K", "no load or store was counted in '0x5000+4K'"},
        {"--array a,,b", "empty name"},
        {"--array a,b,c,d,e,f,g", "at most 6"},
        {"--row 0", "from 1 to 1G"},
        {"--array a,b,c --row 1,2", "one for each name"},
        {"--level l4", "choose l1d"},
        {"--level l3 --set l3.size=0", "has no l3"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *line = string_format(MAP "%s --trace t.lackey", cases[i][0]);
        struct run run = shell(line);
        free(line);
        assert_status(run, 125);
        assert_contains(run.err, cases[i][1]);
    }
}

// One load from each of 70,000 pages needs more memory than a map may take for single bytes.
TEST(counts_survive_being_joined_to_save_memory) {
    struct run run = shell("seq 0 69999 | awk '{ printf \" L %x000,1\\n\", $1 }' | " MAP
                           "--array 0+512M --row 1M --element 1 --csv - --trace -");
    assert_int_equal(csv_sum(checked_output(run), "", "misses"), 70000);
    assert_contains(run.out, "\n0+512M,0,4096,2,4096,2,2\n");
}
