// The pages of a process in which a lookup on a plain machine has nothing to do but count: no page
// fault to predict, no watched word, no other thread to tell. It may forget any page at any time.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    QUIET_PAGE_SHIFT = 12,
    QUIET_GROUP_SHIFT = QUIET_PAGE_SHIFT + 6,
    QUIET_GROUPS = 1 << 13, // 2 GB in one piece
};

// All zeroes is an empty set.
struct quiet_pages {
    struct quiet_group {
        uint64_t number;
        uint64_t pages[2]; // a bit for each: quiet for reading, and for writing
    } groups[QUIET_GROUPS];
};

static inline bool quiet_has(const struct quiet_pages *quiet, uint64_t address, bool writing) {
    const struct quiet_group *group = &quiet->groups[(address >> QUIET_GROUP_SHIFT) % QUIET_GROUPS];
    return group->number == address >> QUIET_GROUP_SHIFT &&
           group->pages[writing] >> (address >> QUIET_PAGE_SHIFT) % 64 & 1;
}

void quiet_add(struct quiet_pages *quiet, uint64_t address, bool writing);
// Forgets at least the pages from `first` to `last`, which are addresses.
void quiet_forget(struct quiet_pages *quiet, uint64_t first, uint64_t last);
