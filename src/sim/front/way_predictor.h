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

// Where compiled code finds a prediction, in a struct way_predictor.
static inline size_t line_prediction(enum side side, size_t index) {
    return offsetof(struct way_predictor, of_line) +
           (side * PREDICTIONS + index) * sizeof(struct prediction);
}

static inline size_t page_prediction(enum side side, size_t index) {
    return offsetof(struct way_predictor, of_page) +
           (side * PAGE_PREDICTIONS + index) * sizeof(uint32_t);
}

// The line's slot is 0 unless it passes.
INLINE struct prediction hit_test_check(struct core *core, enum origin origin, uint64_t address,
                                        uint32_t size, enum front_form form) {
    struct hit_test test = hit_test_of(core_layout(core, form), origin);
    uint64_t *keys = core_slots(core, SLOT_KEYS, form);
    uint64_t line = address >> test.line_shift, page = address >> test.page_shift;
    struct prediction found = core->predictor.of_line[test.side][prediction_index(line)];
    if (keys[test.keys + found.line_slot] != line ||
        (address + size - 1) >> test.line_shift != line)
        return (struct prediction){0};
    if (!test.page_shift)
        return found;
    found.page_slot = core->predictor.of_page[test.side][page % PAGE_PREDICTIONS];
    uint64_t ignored = form == FORM_BARE ? 0 : core_slots(core, SLOT_NOTES, form)[found.page_slot];
    return keys[found.page_slot] == (page | ignored) ? found : (struct prediction){0};
}

// Makes the test, and all that a hit does. `now` is later than every age. `why` is a constant.
INLINE bool predicted_hit(struct core *core, uint64_t address, uint32_t size, enum origin origin,
                          uint32_t tally, uint64_t now, bool why, enum front_form form) {
    struct prediction found = hit_test_check(core, origin, address, size, form);
    uint64_t *ages = core_slots(core, SLOT_AGES, form);
    if (__builtin_expect(!found.line_slot, 0))
        return false;
    ages[found.line_slot] = ages[found.page_slot] = now;
    if (why)
        *core->l1[SIDE_DATA].shadow_ages[found.line_slot] = now;
    if (why && origin != ORIGIN_FETCH)
        why_hit(core->why, found.line_slot, address, size, origin, tally);
    return true;
}

// Makes the next load of the line a predicted hit, and with `store` the next store too.
INLINE void predict(struct core *core, enum origin origin, uint64_t address,
                    struct prediction slots, bool store, enum front_form form) {
    struct hit_test test = hit_test_of(core_layout(core, form), origin);
    uint64_t line = address >> test.line_shift;
    core_slots(core, SLOT_KEYS, form)[slots.line_slot] = line;
    if (store)
        core_slots(core, SLOT_STORE_KEYS, form)[slots.line_slot] = line;
    core->predictor.of_line[test.side][prediction_index(line)] = slots;
    if (test.page_shift)
        core_slots(core, SLOT_KEYS, form)[slots.page_slot] =
            address >> test.page_shift | core_slots(core, SLOT_NOTES, form)[slots.page_slot];
    else
        core_slots(core, SLOT_NOTES, form)[slots.page_slot] |= (uint64_t)1 << line % 64;
}

// For a page that has just left that slot of a first TLB.
INLINE void unpredict_page(struct core *core, enum origin origin, size_t slot, uint64_t page,
                           enum front_form form) {
    const struct layout *layout = core_layout(core, form);
    if (hit_test_of(layout, origin).page_shift) {
        core_slots(core, SLOT_KEYS, form)[slot] = NO_LINE;
        return;
    }
    for (uint64_t *lines = &core_slots(core, SLOT_NOTES, form)[slot]; *lines;
         *lines &= *lines - 1) {
        uint64_t first = page << (layout->page_shift - layout->first_shift[SIDE_DATA]) >> 6 << 6;
        core->predictor
            .of_line[SIDE_DATA][prediction_index(first + (unsigned)__builtin_ctzll(*lines))]
            .line_slot = 0;
    }
}
