// Replaces the line that was used last, whose way is the cursor.
#include "sim/cache/policy.h"

static void use(const struct set *set, uint32_t way) {
    set->header->cursor = way;
}

static uint32_t victim(const struct set *set) {
    return set->header->cursor;
}

const struct replacement policy_mru = {use, use, victim};
