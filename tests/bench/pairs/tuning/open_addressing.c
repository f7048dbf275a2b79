// Counts keys in a hash table with chains, then in one with linear probing.
#include "../pair.h"

enum {
    BITS = 19,
    KEYS = 1 << BITS,
    UPDATES = 3500000
};

struct entry {
    uint32_t key, count;
};

struct node {
    struct entry entry;
    struct node *next;
};

static uint32_t hash(uint32_t key, int bits) {
    return shuffled(key, 30) >> (30 - bits);
}

static uint32_t next_key(uint64_t *state) {
    return next_random(state) % KEYS + 1;
}

KERNEL uint64_t with_chains(void) {
    struct node **buckets = allocate(KEYS * sizeof *buckets);
    struct node *unused = allocate(KEYS * sizeof *unused);
    uint64_t state = 1, sum = 0;
    for (int i = 0; i < UPDATES; i++) {
        uint32_t key = next_key(&state);
        struct node **link = &buckets[hash(key, BITS)];
        while (*link && (*link)->entry.key != key)
            link = &(*link)->next;
        if (!*link) {
            *link = unused++;
            (*link)->entry.key = key;
        }
        sum += ++(*link)->entry.count;
    }
    return sum;
}

KERNEL uint64_t with_probing(void) {
    struct entry *entries = allocate(2 * KEYS * sizeof *entries);
    uint64_t state = 1, sum = 0;
    for (int i = 0; i < UPDATES; i++) {
        uint32_t key = next_key(&state), at = hash(key, BITS + 1);
        while (entries[at].key != key && entries[at].key != 0)
            at = (at + 1) % (2 * KEYS);
        entries[at].key = key;
        sum += ++entries[at].count;
    }
    return sum;
}

static uint64_t run(bool after) {
    return after ? with_probing() : with_chains();
}
