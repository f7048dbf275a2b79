// Counts the keys that two sorted lists share, with branches and then with arithmetic.
#include "../pair.h"

enum {
    KEYS = 100000,
    PASSES = 180
};

KERNEL size_t intersect(const uint32_t *a, const uint32_t *b, uint32_t *shared) {
    size_t i = 0, j = 0, count = 0;
    while (i < KEYS && j < KEYS)
        if (a[i] < b[j]) {
            i++;
        } else if (a[i] > b[j]) {
            j++;
        } else {
            shared[count++] = a[i++];
            j++;
        }
    return count;
}

KERNEL size_t intersect_branchless(const uint32_t *a, const uint32_t *b, uint32_t *shared) {
    size_t i = 0, j = 0, count = 0;
    while (i < KEYS && j < KEYS) {
        uint32_t x = a[i], y = b[j];
        shared[count] = x;
        count += x == y;
        i += x <= y;
        j += y <= x;
    }
    return count;
}

static uint32_t *sorted_keys(uint64_t state) {
    uint32_t *keys = allocate(KEYS * sizeof *keys);
    for (int i = 1; i < KEYS; i++)
        keys[i] = keys[i - 1] + 1 + next_random(&state) % 8;
    return keys;
}

static uint64_t run(bool after) {
    uint32_t *a = sorted_keys(1), *b = sorted_keys(2), *shared = allocate(KEYS * sizeof *shared);
    uint64_t sum = 0;
    for (int pass = 0; pass < PASSES; pass++)
        sum += (after ? intersect_branchless : intersect)(a, b, shared) + shared[pass];
    return sum;
}
