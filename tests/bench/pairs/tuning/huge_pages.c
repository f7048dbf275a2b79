// Follows a chain through one line of each page of a table, then asks for huge pages first.
#include "../pair.h"

enum {
    BITS = 13,
    PAGES = 1 << BITS,
    PAGE = 4096,
    HUGE_PAGE = 2 << 20,
    STEPS = 6000000
};

// The lines are spread over the sets, so the caches can hold them all and the TLBs cannot.
static uint32_t slot(uint32_t step) {
    uint32_t page = shuffled(step % PAGES, BITS);
    return (page * PAGE + shuffled(page, BITS) % 64 * 64) / sizeof(uint32_t);
}

KERNEL uint64_t follow(const uint32_t *table, uint32_t at) {
    uint64_t sum = 0;
    for (int step = 0; step < STEPS; step++) {
        at = table[at];
        sum += at;
    }
    return sum;
}

static uint64_t run(bool after) {
    char *memory = allocate(PAGES * PAGE + HUGE_PAGE);
    uint32_t *table = (uint32_t *)(memory + -(uintptr_t)memory % HUGE_PAGE);
    if (after)
        madvise(table, PAGES * PAGE, MADV_HUGEPAGE);
    for (uint32_t step = 0; step < PAGES; step++)
        table[slot(step)] = slot(step + 1);
    return follow(table, slot(0));
}
