// Copies the large values out of random bytes, then out of the same bytes sorted.
#include "../pair.h"

enum {
    VALUES = 200000,
    PASSES = 250
};

KERNEL size_t copy_large(const uint8_t *values, uint8_t *large) {
    size_t count = 0;
    for (int i = 0; i < VALUES; i++)
        if (values[i] >= 128)
            large[count++] = values[i];
    return count;
}

static void sort(uint8_t *values) {
    size_t counts[256] = {0};
    for (int i = 0; i < VALUES; i++)
        counts[values[i]]++;
    for (int value = 0; value < 256; values += counts[value++])
        memset(values, value, counts[value]);
}

static uint64_t run(bool after) {
    uint8_t *values = allocate(VALUES), *large = allocate(VALUES);
    uint64_t state = 1, sum = 0;
    for (int i = 0; i < VALUES; i++)
        values[i] = (uint8_t)(next_random(&state) >> 24);
    if (after)
        sort(values);
    for (int pass = 0; pass < PASSES; pass++)
        sum += copy_large(values, large);
    for (int i = 0; i < VALUES; i++)
        sum += large[i];
    return sum;
}
