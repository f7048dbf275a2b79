// What the files that write a block's translation share.
#pragma once

#include "trace/translate/plan.h"
#include "trace/translate/recording.h"
#include "trace/translate/routines.h"

// A block's records are numbered from `first_number`: one for each side exit, in order, and then
// one for its end, its mark, its probe and its two timestamps, as far as it has those.
static inline unsigned plan_mark_number(const struct plan *plan) {
    return plan->side_exits + 1;
}

// Its watched returns share one more.
static inline unsigned plan_return_number(const struct plan *plan) {
    return plan_mark_number(plan) + plan->traits.marked;
}

static inline unsigned plan_probe_number(const struct plan *plan) {
    return plan_return_number(plan) + plan_watches_returns(plan);
}

static inline unsigned plan_timestamp_number(const struct plan *plan) {
    return plan_probe_number(plan) + probe_is_set(plan->traits.probe);
}

static inline unsigned plan_number_count(const struct plan *plan) {
    return plan_timestamp_number(plan) + (plan->traits.sync ? 2 : 0);
}

// What the two copies of a counting block know of each other. The sampling copy is written first.
struct block_copies {
    uint32_t entries[COPIES];
    uint32_t span_table; // or 0
    uint32_t last_exit;  // the ordinary copy's, at the end of its path, if that can be linked; or 0
    uint32_t sampling_exits[PLAN_MAX_INSTRUCTIONS + 1]; // where each is linked, by its number
};

// Until it is linked, an exit of a counting block begins with two long no-ops, which say what else
// to link. Each place is 0 if there is none.
struct __attribute__((packed)) exit_note {
    uint8_t first_nop[3];
    uint32_t sampling_exit; // the same exit of the sampling copy
    uint8_t second_nop[3];
    uint32_t branch; // the end of a branch that leads straight here
};

struct emitter {
    struct assembler *as;
    const struct routines *routines;
    const struct plan *plan;
    struct reserved_registers reserved;
    uint32_t first_number;
    enum block_copy copy;
    struct block_copies *copies;
};

// Puts one of the block's numbers into a word of the record.
static inline void put_header(const struct emitter *emitter, enum gpr cursor, unsigned word,
                              unsigned number) {
    PUT(emitter->as, MOV, mem(8, cursor, 8 * (int32_t)word), imm(emitter->first_number + number));
}
