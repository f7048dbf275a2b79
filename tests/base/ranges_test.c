#include "base/ranges.h"
#include "support/test.h"

enum {
    ADDRESSES = 64
};

// The reference is an array with a value for each address.
TEST(random_changes_leave_what_an_array_holds) {
    uint64_t seed = 1;
    struct ranges ranges = {0};
    uint32_t expected[2 * ADDRESSES] = {0}, moved[ADDRESSES];
    for (int round = 0; round < 5000; round++) {
        uint64_t start = test_random(&seed) % ADDRESSES, length = test_random(&seed) % 16;
        uint64_t target = test_random(&seed) % ADDRESSES;
        uint32_t value = test_random(&seed) % 8;
        if (round % 3) {
            ranges_set(&ranges, start, start + length, value);
            for (uint64_t i = 0; i < length; i++)
                expected[start + i] = value;
        } else {
            ranges_move(&ranges, start, start + length, target);
            memcpy(moved, expected + start, length * sizeof *moved);
            memset(expected + start, 0, length * sizeof *moved);
            memcpy(expected + target, moved, length * sizeof *moved);
        }
        for (uint64_t address = 0; address < COUNT_OF(expected); address++) {
            const struct range *range = ranges_find(&ranges, address);
            assert_int_equal(range ? range->value : 0, expected[address]);
        }
    }
    ranges_free(&ranges);
}
