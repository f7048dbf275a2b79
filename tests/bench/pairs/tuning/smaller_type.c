// Hashes small numbers that are kept in 64 bits, then in 8. The prefetcher kept up before, so an
// eighth of the misses should save next to nothing.
#include "../pair.h"

enum {
    VALUES = 500000,
    PASSES = 100
};

static uint64_t mix(uint64_t hash, uint64_t value) {
    return (hash ^ hash >> 32 ^ value) * 0x100000001b3U;
}

KERNEL uint64_t hash_wide(const uint64_t *values, uint64_t hash) {
    for (int i = 0; i < VALUES; i++)
        hash = mix(hash, values[i]);
    return hash;
}

KERNEL uint64_t hash_narrow(const uint8_t *values, uint64_t hash) {
    for (int i = 0; i < VALUES; i++)
        hash = mix(hash, values[i]);
    return hash;
}

static uint64_t run(bool after) {
    uint64_t *wide = allocate(VALUES * sizeof *wide), hash = 0;
    uint8_t *narrow = allocate(VALUES);
    for (uint32_t i = 0; i < VALUES; i++)
        if (after)
            narrow[i] = (uint8_t)(i % 251);
        else
            wide[i] = i % 251;
    for (int pass = 0; pass < PASSES; pass++)
        hash = after ? hash_narrow(narrow, hash) : hash_wide(wide, hash);
    return hash;
}
