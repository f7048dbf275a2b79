#include "arrays/histogram.h"
#include "support/test.h"

enum {
    BYTES = 5000
};

// The same counts, by byte.
struct plain {
    const struct histogram *histogram;
    uint64_t accesses[BYTES], misses[BYTES], seen, next;
};

static void compare_bin(void *context, uint64_t offset, const struct bin *bin) {
    struct plain *plain = context;
    assert_true(offset >= plain->next);
    plain->next = offset + (UINT64_C(1) << plain->histogram->shift);
    uint64_t accesses = 0, misses = 0;
    for (; offset < plain->next && offset < BYTES; offset++) {
        accesses += plain->accesses[offset];
        misses += plain->misses[offset];
    }
    assert_int_equal(bin->accesses, accesses);
    assert_int_equal(bin->misses, misses);
    plain->seen += accesses;
}

static void compare(struct plain *plain, uint64_t total) {
    plain->seen = plain->next = 0;
    histogram_visit(plain->histogram, compare_bin, plain);
    assert_int_equal(plain->seen, total);
}

TEST(bins_keep_their_counts_as_they_narrow_and_widen) {
    struct histogram histogram = histogram_empty();
    static struct plain plain;
    plain.histogram = &histogram;
    uint64_t seed = 1, total = 0;
    for (unsigned shift = 4; shift-- > 0;) {
        for (int i = 0; i < 1000; i++, total++) {
            uint64_t offset = test_random(&seed) % BYTES >> shift << shift;
            bool missed = test_random(&seed) % 3 == 0;
            histogram_add(&histogram, offset, 1, missed, 1000);
            plain.accesses[offset]++;
            plain.misses[offset] += missed;
        }
        assert_int_equal(histogram.shift, shift);
        assert_false(histogram.rounded);
        compare(&plain, total);
    }
    while (histogram.pages.count > 1) {
        histogram_widen(&histogram);
        assert_true(histogram.rounded);
        compare(&plain, total);
    }
    assert_int_equal(histogram.shift, 7); // 64 bins of 128 bytes hold 5,000
    histogram_free(&histogram);
}

TEST(bins_do_not_narrow_without_the_memory_for_it) {
    struct histogram histogram = histogram_empty();
    histogram_add(&histogram, 0, 8, true, 0);
    histogram_add(&histogram, 1, 1, false, 7);
    assert_int_equal(histogram.shift, 3);
    assert_true(histogram.rounded);
    histogram_free(&histogram);
}
