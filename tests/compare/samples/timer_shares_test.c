// "Where the time goes", on profiles that are written out here.
#include "compare/rows.h"
#include "compare/samples/samples.h"

struct instruction {
    uint32_t line;
    uint64_t misses, samples; // in 1,000 executions
};

static struct comparison comparison;

AFTER_EACH_TEST {
    comparison_free(&comparison);
}

// The instructions are one function's, in order.
static void compare_timer(const struct instruction *code, size_t count) {
    struct profile *profile = profile_new();
    vector_push(&profile->modules, (struct profile_module){0});
    vector_push(&profile->files, (struct profile_file){profile_intern(profile, "sum.c")});
    vector_push(&profile->functions, (struct profile_function){profile_intern(profile, "main")});
    struct sampled_event timer = {.name = "cpu-clock:u"};
    for (size_t i = 0; i < count; i++) {
        struct counts counts = {0};
        counts.of[METRIC_INSTRUCTIONS] = 1000;
        counts.of[METRIC_CACHE(LEVEL_L1D, CACHE_READ_MISSES)] = code[i].misses;
        counts.of[QUANTITY_FIRST_SAMPLED] = code[i].samples;
        uint32_t tally = tally_intern(&profile->tallies, &counts);
        vector_push(&profile->sites, (struct profile_site){4 * i, .file = code[i].line > 0,
                                                           .line = code[i].line, .tally = tally});
        timer.samples += code[i].samples;
    }
    struct measurement measurement = {.sampled = {&timer, 1, 1}};
    compare_samples(&(struct sides){profile, .measurement = &measurement}, &comparison);
    profile_delete(profile);
}

TEST(a_line_of_several_loads_has_the_samples_of_them_all) {
    const struct instruction code[] = {{6, 0, 1},    {7, 1000, 1}, {7, 0, 6},
                                       {7, 1000, 2}, {7, 0, 6},    {7, 1000, 2},
                                       {7, 0, 6},    {7, 1000, 1}, {7, 0, 6}};
    compare_timer(code, COUNT_OF(code));
    const struct comparison_row *row = row_named(&comparison, "sum.c:7");
    assert_float_equal(row->measured.value, 30.0 / 31, 1e-6);
    assert_contains(row->reason, "24 samples fell just after a load that misses here, and 6 on it");
    assert_contains(row->reason, "the share is 30 of 31 samples");
}

TEST(samples_that_skid_to_the_next_line_go_back_and_say_so) {
    const struct instruction code[] = {{7, 0, 3}, {7, 1000, 2}, {8, 0, 25}, {8, 0, 0}, {9, 0, 10}};
    compare_timer(code, COUNT_OF(code));
    const struct comparison_row *row = row_named(&comparison, "sum.c:7");
    assert_float_equal(row->measured.value, 30.0 / 40, 1e-6);
    assert_contains(row->reason, "30 of 40 samples, though 5 fell on this line");
}

TEST(a_function_with_no_lines_has_one_row) {
    const struct instruction code[] = {{0, 1000, 1}, {0, 0, 20}, {0, 0, 0}, {0, 0, 9}};
    compare_timer(code, COUNT_OF(code));
    assert_int_equal(comparison.rows.count, 1);
    assert_contains(row_named(&comparison, "main")->reason, "20 samples fell just after");
}
