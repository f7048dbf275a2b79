// Packs the one field that a loop reads, where each record also takes a long chain of arithmetic.
// That cuts the misses to an eighth, and should save next to nothing.
#include "../pair.h"

enum {
    RECORDS = 100000,
    PASSES = 100,
    WIDE = 8
};

KERNEL uint64_t digest(const uint64_t *keys, size_t stride, uint64_t hash) {
    for (size_t i = 0; i < RECORDS; i++) {
        hash += keys[i * stride];
        for (int round = 0; round < 6; round++)
            hash = (hash ^ hash >> 29) * 0xbf58476d1ce4e5b9U;
    }
    return hash;
}

static uint64_t run(bool after) {
    size_t stride = after ? 1 : WIDE;
    uint64_t *keys = allocate(RECORDS * stride * sizeof *keys), hash = 0;
    for (size_t i = 0; i < RECORDS; i++)
        keys[i * stride] = i;
    for (int pass = 0; pass < PASSES; pass++)
        hash = digest(keys, stride, hash);
    return hash;
}
