// Sums numbers that are kept in 64 bits, then in as many bytes as each needs. That cuts the misses,
// and is slower.
#include "../pair.h"

enum {
    VALUES = 1000000,
    PASSES = 30
};

KERNEL uint64_t sum_of_words(const uint64_t *words) {
    uint64_t sum = 0;
    for (int i = 0; i < VALUES; i++)
        sum += words[i] % 1000;
    return sum;
}

KERNEL uint64_t sum_of_bytes(const uint8_t *bytes) {
    uint64_t sum = 0;
    for (int i = 0; i < VALUES; i++) {
        uint64_t value = *bytes & 127;
        for (int shift = 7; *bytes++ >= 128; shift += 7)
            value |= (uint64_t)(*bytes & 127) << shift;
        sum += value % 1000;
    }
    return sum;
}

static uint8_t *append(uint8_t *end, uint64_t value) {
    for (; value >= 128; value >>= 7)
        *end++ = (uint8_t)(value | 128);
    *end = (uint8_t)value;
    return end + 1;
}

static uint64_t run(bool after) {
    uint64_t *words = allocate(VALUES * sizeof *words), state = 1, sum = 0;
    uint8_t *bytes = allocate(2 * VALUES), *end = bytes;
    for (int i = 0; i < VALUES; i++) {
        uint64_t value = next_random(&state) % 160;
        if (after)
            end = append(end, value);
        else
            words[i] = value;
    }
    for (int pass = 0; pass < PASSES; pass++)
        sum += after ? sum_of_bytes(bytes) : sum_of_words(words);
    return sum;
}
