// The pages of a process in which a lookup has nothing to tell pages.h or watch.h: no fault to
// predict, and no watched word. It may forget any page at any time.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    KNOWN_PAGE_SHIFT = 12,
    KNOWN_GROUP_SHIFT = KNOWN_PAGE_SHIFT + 6,
    KNOWN_GROUPS = 1 << 13, // 2 GB in one piece
};

// All zeroes is an empty set.
struct known_pages {
    struct known_group {
        uint64_t number;
        uint64_t pages[2]; // a bit for each: known to loads, and to stores
        uint64_t huge_key; // of the huge page that they lie in, or 0
    } groups[KNOWN_GROUPS];
};

static inline struct known_group *known_group(struct known_pages *known, uint64_t address) {
    return &known->groups[(address >> KNOWN_GROUP_SHIFT) % KNOWN_GROUPS];
}

static inline bool known_pages_has(struct known_pages *known, uint64_t address, bool store) {
    const struct known_group *group = known_group(known, address);
    return group->number == address >> KNOWN_GROUP_SHIFT &&
           group->pages[store] >> (address >> KNOWN_PAGE_SHIFT) % 64 & 1;
}

static inline void known_pages_add(struct known_pages *known, uint64_t address, bool store,
                                   uint64_t huge_key) {
    struct known_group *group = known_group(known, address);
    if (group->number != address >> KNOWN_GROUP_SHIFT)
        *group = (struct known_group){.number = address >> KNOWN_GROUP_SHIFT};
    group->huge_key = huge_key;
    group->pages[false] |= (uint64_t)1 << (address >> KNOWN_PAGE_SHIFT) % 64;
    group->pages[store] |= (uint64_t)1 << (address >> KNOWN_PAGE_SHIFT) % 64;
}
