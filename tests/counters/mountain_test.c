#include "counters/host/mountain.h"
#include "plots/gnuplot.h"
#include "support/results.h"

#include <inttypes.h>
#include <math.h>

// Word i holds i, so n loads at a stride of s add up to s (0 + 1 + ... + n - 1).
TEST(the_loop_reads_every_word_of_its_stride_and_no_other) {
    uint64_t words[200];
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = i;
    for (size_t count = 1; count <= 130; count++) {
        for (size_t stride = 1; stride <= MOUNTAIN_STRIDES; stride++) {
            uint64_t loads = (count - 1) / stride + 1;
            assert_int_equal(mountain_read(words, count, stride, 3),
                             3 * stride * loads * (loads - 1) / 2);
        }
    }
}

TEST(each_size_and_stride_has_whole_passes_and_their_throughput) {
    const char *line = checked_output(cachecheck("mountain", "--largest", "25K", "-r1", "--csv=-"));
    static const uint64_t sizes[] = {8192, 12288, 16384, 24576};
    for (size_t point = 0; point < COUNT_OF(sizes) * 16; point++) {
        uint64_t size, stride, loads;
        double seconds, throughput;
        line = strchr(line, '\n') + 1;
        assert_int_equal(sscanf(line, "%" SCNu64 ",%" SCNu64 ",%" SCNu64 ",%lf,%lf", &size, &stride,
                                &loads, &seconds, &throughput),
                         5);
        assert_int_equal(size, sizes[point / 16]);
        assert_int_equal(stride, 8 * (point % 16 + 1));
        assert_true(loads && loads % ((size - 1) / stride + 1) == 0);
        assert_true(fabs(throughput * 1e9 * seconds / (8.0 * (double)loads) - 1) < 1e-4);
    }
    assert_string_equal(strchr(line, '\n'), "\n");
}

TEST(the_table_and_the_pictures_say_that_they_are_measured) {
    if (!gnuplot_is_installed())
        skip_because("gnuplot is not installed");
    const char *path = scratch_path("m.svg");
    const char *out =
        checked_output(cachecheck("mountain", "--largest=16K", "-r1", "--plot=-", "--plot", path));
    assert_fits_80_columns(out);
    assert_contains(out, "measured on this computer");
    assert_contains(out, "stride 64");
    assert_contains(file_content(path), "Read throughput (GB/s), measured");
}

TEST(an_impossible_size_is_refused) {
    static const char *const sizes[] = {"0", "8K", "1000000G", "big"};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        struct run run = cachecheck("mountain", "--largest", sizes[i]);
        assert_status(run, 125);
        assert_contains(run.err, "largest");
    }
}
