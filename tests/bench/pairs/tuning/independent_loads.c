// Visits the same slots in the same order. The next one's index is loaded, then calculated.
#include "../pair.h"

enum {
    SLOTS = 1 << 19,
    STEPS = 2400000
};

struct slot {
    uint32_t next, value;
    char rest[56];
};

static uint32_t successor(uint32_t index) {
    return (index * 1664525 + 1013904223) % SLOTS;
}

KERNEL uint64_t follow(const struct slot *slots) {
    uint64_t sum = 0;
    for (uint32_t step = 0, at = 0; step < STEPS; step++, at = slots[at].next)
        sum += slots[at].value;
    return sum;
}

KERNEL uint64_t calculate(const struct slot *slots) {
    uint64_t sum = 0;
    for (uint32_t step = 0, at = 0; step < STEPS; step++, at = successor(at))
        sum += slots[at].value;
    return sum;
}

static uint64_t run(bool after) {
    struct slot *slots = allocate(SLOTS * sizeof *slots);
    for (uint32_t i = 0; i < SLOTS; i++) {
        slots[i].next = successor(i);
        slots[i].value = i;
    }
    return after ? calculate(slots) : follow(slots);
}
