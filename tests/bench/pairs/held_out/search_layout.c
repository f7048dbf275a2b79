// Binary search in a sorted array, then in the same keys in breadth-first (Eytzinger) order.
#include "../pair.h"

enum {
    LEVELS = 21,
    KEYS = (1 << LEVELS) - 1,
    SEARCHES = 700000
};

KERNEL uint32_t rank_in_sorted(const uint32_t *keys, uint32_t key) {
    uint32_t low = 0, high = KEYS;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (keys[middle] < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

KERNEL uint32_t rank_in_tree(const uint32_t *keys, uint32_t key) {
    uint32_t at = 1;
    while (at <= KEYS)
        at = 2 * at + (keys[at] < key);
    return at - KEYS - 1;
}

static uint64_t run(bool after) {
    uint32_t *keys = allocate((KEYS + 1) * sizeof *keys);
    for (uint32_t i = 1; i <= KEYS; i++)
        keys[after ? (i + KEYS + 1) >> (__builtin_ctz(i) + 1) : i - 1] = 3 * i;
    uint64_t state = 1, sum = 0;
    for (int i = 0; i < SEARCHES; i++) {
        uint32_t key = next_random(&state) % (3 * KEYS);
        sum += after ? rank_in_tree(keys, key) : rank_in_sorted(keys, key);
    }
    return sum;
}
