// Writes a block's translation.
#pragma once

#include "trace/translate/assembler.h"
#include "trace/translate/plan.h"
#include "trace/translate/routines.h"

// A block's records are numbered from `first_number`: one for each side exit, in order, and then
// one for its end, its mark and its probe, as far as it has those.
static inline unsigned plan_mark_number(const struct plan *plan) {
    return plan->side_exits + 1;
}

static inline unsigned plan_probe_number(const struct plan *plan) {
    return plan_mark_number(plan) + plan->traits.marked;
}

static inline unsigned plan_number_count(const struct plan *plan) {
    return plan_probe_number(plan) + probe_is_set(plan->traits.probe);
}

// Returns its entry, whose first JUMP_LENGTH bytes are one instruction within an aligned word.
uint32_t put_block(struct assembler *as, const struct routines *routines, const struct plan *plan,
                   uint32_t first_number);
