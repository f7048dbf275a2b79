// Hashes records that an index chooses, then also prefetches the one that is 16 ahead.
#include "../pair.h"

enum {
    RECORDS = 1 << 19,
    LOOKUPS = 1 << 18,
    AHEAD = 16,
    PASSES = 9
};

struct record {
    uint32_t words[16];
};

KERNEL uint64_t digest(const struct record *records, const uint32_t *index, bool prefetch) {
    uint64_t sum = 0;
    for (int i = 0; i < LOOKUPS; i++) {
        if (prefetch)
            __builtin_prefetch(&records[index[i + AHEAD]]);
        uint64_t hash = 0;
        for (int word = 0; word < 16; word++)
            hash = (hash ^ records[index[i]].words[word]) * 0x100000001b3U;
        sum += hash;
    }
    return sum;
}

static uint64_t run(bool after) {
    struct record *records = allocate(RECORDS * sizeof *records);
    uint32_t *index = allocate((LOOKUPS + AHEAD) * sizeof *index);
    for (uint32_t i = 0; i < RECORDS; i++)
        records[i].words[0] = i;
    uint64_t state = 1, sum = 0;
    for (int pass = 0; pass < PASSES; pass++) {
        for (int i = 0; i < LOOKUPS; i++)
            index[i] = next_random(&state) % RECORDS;
        sum += digest(records, index, after);
    }
    return sum;
}
