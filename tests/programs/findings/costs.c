// build: cc -O2 -g
// Three loops that miss. `digest` has nearly all of the misses, and its arithmetic hides them.
// `chase` and `visit` wait for each one; the first uses a word of each line, the second all of it.
#include <stdint.h>

enum {
    LINES = 8192,
    PASSES = 128,
    STEPS = 32768
};

struct node {
    _Alignas(64) uint64_t next;
    uint64_t values[7];
};

static volatile struct node records[LINES], ring[LINES], full[LINES];

static __attribute__((noinline)) uint64_t digest(uint64_t hash) {
    for (int i = 0; i < LINES; i++) {
        hash += records[i].next;
        hash = (hash ^ hash >> 29) * 0xbf58476d1ce4e5b9U;
        hash = (hash ^ hash >> 29) * 0xbf58476d1ce4e5b9U;
        hash = (hash ^ hash >> 29) * 0xbf58476d1ce4e5b9U;
        hash = (hash ^ hash >> 29) * 0xbf58476d1ce4e5b9U;
    }
    return hash;
}

static __attribute__((noinline)) uint64_t chase(uint64_t at) {
    for (int step = 0; step < STEPS; step++)
        at = ring[at].next;
    return at;
}

static __attribute__((noinline)) uint64_t visit(uint64_t at) {
    for (int step = 0; step < STEPS * 3 / 4; step++) {
        at = full[at].next;
        for (int i = 0; i < 7; i++)
            at += full[at].values[i];
    }
    return at;
}

// As hidden, but with a stride that a real prefetcher follows less well.
static __attribute__((noinline)) uint64_t digest_widely(uint64_t hash) {
    for (int i = 0; i < LINES; i += 3) {
        hash += records[i].next;
        for (int round = 0; round < 8; round++)
            hash = (hash ^ hash >> 29) * 0xbf58476d1ce4e5b9U;
    }
    return hash;
}

int main(int argc, char **argv) {
    (void)argv;
    for (int pass = 0; argc > 1 && pass < 16; pass++)
        ring[0].next = digest_widely((uint64_t)pass);
    if (argc > 1)
        return 0;
    for (uint64_t i = 0; i < LINES; i++) // a generator with a full period
        ring[i].next = full[i].next = (i * 1029 + 3571) % LINES;
    uint64_t hash = 1;
    for (int pass = 0; pass < PASSES; pass++)
        hash = digest(hash);
    return visit(chase(hash % LINES)) >= LINES;
}
