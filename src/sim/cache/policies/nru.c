// Not recently used: a hit or a fill sets the way's bit. The victim is the lowest way whose bit is
// clear; if there is none, all bits are cleared first.
//
// A bit is set if the way's age has reached the set's epoch, which is the time of the last
// clearing. Ways before the cursor are known to be set.
#include "sim/cache/policy.h"

static uint32_t victim(struct cache *cache, uint32_t set, uint64_t now) {
    struct set_state *state = &cache->set_states[set];
    const uint64_t *ages = cache->slots.ages + (size_t)set * cache->stride;
    while (state->cursor < cache->ways && ages[state->cursor] >= state->epoch)
        state->cursor++;
    if (state->cursor == cache->ways) {
        state->epoch = now;
        state->cursor = 0;
    }
    return state->cursor;
}

const struct policy_rules policy_nru = {.victim = victim};
