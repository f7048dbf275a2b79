// The hit test. A table indexed by a hash of the line names the slots where the line and its page
// were last found. If their keys still match, the access is two new ages and nothing else, whatever
// the associativity and the policy. The host nearly always predicts this branch, unlike a test for
// the set's most recently used line.
//
// The test is stated once, as a `struct hit_test`, which both the interpreter and the compiler
// read.
#pragma once

#include "sim/front/core.h"

enum {
    // Lines lie 1.618 entries apart: neighbours stay close, and no power of two is a period.
    PREDICTION_MULTIPLIER = 848317,
};

struct hit_test {
    enum side side;
    unsigned line_shift; // the access must lie in one line
    size_t keys;         // the line must be the key this many words past its slot's own
    unsigned page_shift; // the page's slot is predicted apart and checked; or with 0, neither
};

static inline struct hit_test hit_test_of(const struct layout *layout, enum origin origin) {
    enum side side = side_of(origin);
    return (struct hit_test){
        side, layout->first_shift[side], origin == ORIGIN_WRITE ? layout->slot_count : 0,
        side == SIDE_DATA && layout->pages_drop_predictions ? 0 : layout->page_shift};
}

static inline size_t prediction_index(uint64_t line) {
    return (uint32_t)line * PREDICTION_MULTIPLIER >> (32 - PREDICTION_BITS);
}

// The line's slot is 0 unless it passes.
INLINE struct prediction hit_test_check(struct core *core, const struct hit_test *test,
                                        uint64_t address, uint32_t size) {
    uint64_t *keys = core_slots(core, SLOT_KEYS, false);
    uint64_t line = address >> test->line_shift, page = address >> test->page_shift;
    struct prediction found = core->predictor.of_line[test->side][prediction_index(line)];
    uint64_t wrong = (keys[test->keys + found.line_slot] ^ line) |
                     ((address + size - 1) >> test->line_shift ^ line);
    if (test->page_shift) {
        found.page_slot = core->predictor.of_page[test->side][page % PAGE_PREDICTIONS];
        wrong |=
            keys[found.page_slot] ^ (page | core_slots(core, SLOT_NOTES, false)[found.page_slot]);
    }
    return wrong ? (struct prediction){0} : found;
}

// Returns the line's slot after a hit, and otherwise 0. `now` is later than every age.
INLINE uint32_t hit_test_run(struct core *core, const struct hit_test *test, uint64_t address,
                             uint32_t size, uint64_t now) {
    struct prediction found = hit_test_check(core, test, address, size);
    uint64_t *ages = core_slots(core, SLOT_AGES, false);
    if (__builtin_expect(!found.line_slot, 0))
        return 0;
    ages[found.line_slot] = ages[found.page_slot] = now;
    return found.line_slot;
}

// The same, with all that --why adds to a hit. `why` is a constant at each call.
INLINE bool predicted_hit(struct core *core, uint64_t address, uint32_t size, enum origin origin,
                          uint32_t tally, uint64_t now, bool why) {
    struct hit_test test = hit_test_of(&core->front->layout, origin);
    uint32_t slot = hit_test_run(core, &test, address, size, now);
    if (why && slot) {
        *core->l1[SIDE_DATA].shadow_ages[slot] = now;
        if (origin != ORIGIN_FETCH)
            why_hit(core->why, slot, address, size, origin, tally);
    }
    return slot;
}

// Makes the next load of the line a predicted hit, and with `store` the next store too. `common` is
// as in core_slots.
INLINE void predict(struct core *core, enum origin origin, uint64_t address,
                    struct prediction slots, bool store, bool common) {
    struct hit_test test = hit_test_of(&core->front->layout, origin);
    uint64_t line = address >> test.line_shift;
    core_slots(core, SLOT_KEYS, common)[slots.line_slot] = line;
    if (store)
        core_slots(core, SLOT_STORE_KEYS, common)[slots.line_slot] = line;
    core->predictor.of_line[test.side][prediction_index(line)] = slots;
    if (test.page_shift)
        core_slots(core, SLOT_KEYS, common)[slots.page_slot] =
            address >> test.page_shift | core_slots(core, SLOT_NOTES, common)[slots.page_slot];
    else
        core_slots(core, SLOT_NOTES, common)[slots.page_slot] |= (uint64_t)1 << line % 64;
}

// For a page that has just left that slot of a first TLB.
INLINE void unpredict_page(struct core *core, enum origin origin, size_t slot, uint64_t page,
                           bool common) {
    const struct layout *layout = &core->front->layout;
    if (hit_test_of(layout, origin).page_shift) {
        core_slots(core, SLOT_KEYS, common)[slot] = NO_LINE;
        return;
    }
    for (uint64_t *lines = &core_slots(core, SLOT_NOTES, common)[slot]; *lines;
         *lines &= *lines - 1) {
        uint64_t first = page << (layout->page_shift - layout->first_shift[SIDE_DATA]) >> 6 << 6;
        core->predictor
            .of_line[SIDE_DATA][prediction_index(first + (unsigned)__builtin_ctzll(*lines))]
            .line_slot = 0;
    }
}
