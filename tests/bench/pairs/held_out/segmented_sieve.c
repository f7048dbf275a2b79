// The sieve of Eratosthenes in one array, then in segments that fit L1.
#include "../pair.h"

enum {
    ROOT = 5632,
    LIMIT = ROOT * ROOT,
    SEGMENT = 4 * ROOT
};

struct prime {
    uint32_t value, next_multiple;
};

KERNEL uint64_t count_primes(struct prime *primes, int count, uint32_t segment) {
    uint8_t *composite = allocate(segment);
    uint64_t found = 0;
    for (uint32_t first = 0; first < LIMIT; first += segment) {
        memset(composite, 0, segment);
        for (int i = 0; i < count; i++) {
            uint32_t at = primes[i].next_multiple - first, step = primes[i].value;
            for (; at < segment; at += step)
                composite[at] = 1;
            primes[i].next_multiple = first + at;
        }
        for (uint32_t at = 1; at < segment; at += 2)
            found += !composite[at];
    }
    return found; // It counts 1 in place of 2.
}

static uint64_t run(bool after) {
    static struct prime primes[ROOT];
    int count = 0;
    for (uint32_t candidate = 3; candidate < ROOT; candidate += 2) {
        int i = 0;
        while (i < count && candidate % primes[i].value != 0)
            i++;
        if (i == count)
            primes[count++] = (struct prime){candidate, candidate * candidate};
    }
    return count_primes(primes, count, after ? SEGMENT : LIMIT);
}
