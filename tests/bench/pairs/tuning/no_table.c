// Looks greatest common divisors up in a table of 256K, then calculates them. That removes nearly
// every miss, and is slower.
#include "../pair.h"

enum {
    LIMIT = 256,
    QUERIES = 10000000
};

static uint32_t divisor(uint32_t a, uint32_t b) {
    while (b != 0) {
        uint32_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

KERNEL uint64_t answer(uint32_t (*table)[LIMIT]) {
    uint64_t state = 1, sum = 0;
    for (int i = 0; i < QUERIES; i++) {
        uint32_t random = next_random(&state), a = random >> 24, b = (random >> 16) % LIMIT;
        sum += table ? table[a][b] : divisor(a, b);
    }
    return sum;
}

static uint64_t run(bool after) {
    if (after)
        return answer(NULL);
    uint32_t(*table)[LIMIT] = allocate(LIMIT * sizeof *table);
    for (uint32_t a = 0; a < LIMIT; a++)
        for (uint32_t b = 0; b < LIMIT; b++)
            table[a][b] = divisor(a, b);
    return answer(table);
}
