#include "sim/plain/quiet.h"

void quiet_add(struct quiet_pages *quiet, uint64_t address, bool writing) {
    struct quiet_group *group = &quiet->groups[(address >> QUIET_GROUP_SHIFT) % QUIET_GROUPS];
    if (group->number != address >> QUIET_GROUP_SHIFT)
        *group = (struct quiet_group){.number = address >> QUIET_GROUP_SHIFT};
    uint64_t page = (uint64_t)1 << (address >> QUIET_PAGE_SHIFT) % 64;
    group->pages[false] |= page;
    group->pages[writing] |= page;
}

// It only reads the groups that were never used, so that they take no memory.
void quiet_forget(struct quiet_pages *quiet, uint64_t first, uint64_t last) {
    uint64_t further = (last >> QUIET_GROUP_SHIFT) - (first >> QUIET_GROUP_SHIFT);
    for (uint64_t i = 0; i <= further && i < QUIET_GROUPS; i++) {
        struct quiet_group *group =
            &quiet->groups[((first >> QUIET_GROUP_SHIFT) + i) % QUIET_GROUPS];
        if (group->pages[false])
            *group = (struct quiet_group){0};
    }
}
