#include "sim/front/aarch64/hit_test.h"

static size_t slot_array_offset(const struct front_end *front, enum slot_array array) {
    return offsetof(struct core, slot_words) + array * front->layout.slot_count * sizeof(uint64_t);
}

void load_why_registers(struct code *code, const struct front_end *front) {
    if (!front->why)
        return;
    emit_constant(code, LAST_ADDRESSES, (uintptr_t)&front->why->last.items);
    emit_transfer(code, LDR, 8, LAST_ADDRESSES, LAST_ADDRESSES, 0);
    emit_transfer(code, LDR, 8, RESIDENCIES, CORE, offsetof(struct core, why));
    emit_transfer(code, LDR, 8, WORD_COUNTS, RESIDENCIES, offsetof(struct why_thread, counts));
    emit_transfer(code, LDR, 8, RESIDENCIES, RESIDENCIES, offsetof(struct why_thread, residencies));
}

void load_test_registers(struct code *code, const struct front_end *front) {
    emit_add(code, AGES, CORE, slot_array_offset(front, SLOT_AGES));
    emit_add(code, KEYS, CORE, slot_array_offset(front, SLOT_KEYS));
    emit_add(code, STORE_KEYS, CORE, slot_array_offset(front, SLOT_STORE_KEYS));
    emit_add(code, DATA_PREDICTIONS, CORE, in_predictor(line_prediction(SIDE_DATA, 0)));
    emit_constant(code, MULTIPLIER, PREDICTION_MULTIPLIER);
    load_why_registers(code, front);
}

// Into x0.
static void load_address(struct code *code, const struct block *block, const struct op *op) {
    if (!op->slot) {
        emit_constant(code, X0, op->offset + block->number);
        return;
    }
    emit_transfer(code, LDR, 8, X0, RECORD, op->slot * sizeof(uint64_t));
    emit_add(code, X0, X0, op->offset);
}

// Into x1.
static void load_note(struct code *code, const struct front_end *front, unsigned slot) {
    emit_element(code, X1, CORE, slot, 3);
    emit_transfer(code, LDR, 8, X1, X1, slot_array_offset(front, SLOT_NOTES));
}

// Against x0.
static void check_key(struct code *code, unsigned keys, unsigned slot, const uint32_t *failed) {
    emit_operation(code, LOAD_WORD, X1, keys, slot);
    emit_operation(code, SUBS, ZR, X0, X1);
    emit_branch(code, IF_UNEQUAL, failed);
}

void find_prediction(struct code *code, unsigned line) {
    _Static_assert(sizeof(struct prediction) == 1 << 3, "found by a shift");
    emit_operation(code, MUL, X1, line, MULTIPLIER);
    emit_field(code, X1, X1, 32 - PREDICTION_BITS, PREDICTION_BITS);
    emit_element(code, X1, DATA_PREDICTIONS, X1, 3);
}

// Leaves the line in x0, and its prediction in the two slots' registers.
static void check_line(struct code *code, const struct block *block, const struct op_test *test,
                       const uint32_t *failed) {
    unsigned shift = test->hit.line_shift, base = DATA_PREDICTIONS;
    size_t entry = line_prediction(test->hit.side, 0) - line_prediction(SIDE_DATA, 0);
    if (test->op->slot) {
        load_address(code, block, test->op);
        if (!test->merged.fits) {
            emit_field(code, X1, X0, 0, shift);
            emit_compare(code, X1, ((uint64_t)1 << shift) - test->op->size);
            emit_branch(code, IF_ABOVE, failed);
        }
        emit_field(code, X0, X0, shift, 64 - shift);
        find_prediction(code, X0);
        base = X1;
    } else {
        emit_constant(code, X0, test->address >> shift);
        entry += prediction_index(test->address >> shift) * sizeof(struct prediction);
    }
    emit_transfer(code, LDR, 4, LINE_SLOT, base, entry + offsetof(struct prediction, line_slot));
    if (!test->hit.page_shift)
        emit_transfer(code, LDR, 4, PAGE_SLOT, base,
                      entry + offsetof(struct prediction, page_slot));
    check_key(code, test->hit.keys ? STORE_KEYS : KEYS, LINE_SLOT, failed);
}

// With the line in x0.
static void check_page(struct code *code, const struct front_end *front, const struct op_test *test,
                       const uint32_t *failed) {
    unsigned shift = test->hit.page_shift - test->hit.line_shift, base = CORE;
    size_t index = 0;
    emit_field(code, X0, X0, shift, 64 - shift);
    if (test->op->slot) {
        emit_field(code, X1, X0, 0, number_log2(PAGE_PREDICTIONS));
        emit_element(code, base = X1, CORE, X1, 2);
    } else {
        index = (test->address >> test->hit.page_shift) % PAGE_PREDICTIONS;
    }
    emit_transfer(code, LDR, 4, PAGE_SLOT, base,
                  in_predictor(page_prediction(test->hit.side, index)));
    if (front->layout.huge_mask) {
        load_note(code, front, PAGE_SLOT);
        emit_operation(code, ORR, X0, X0, X1);
    }
    check_key(code, KEYS, PAGE_SLOT, failed);
}

// With the lowest of their offsets in the line in x0, which is `lowest`'s.
static void count_words(struct code *code, const struct op *op, const struct op *lowest) {
    uint32_t *alone = code->next;
    emit(code, CBZ | WORD_COUNTS);
    emit_constant(code, X2, sizeof(struct word_counts));
    emit_operation(code, MUL, X2, X2, LINE_SLOT);
    emit_element(code, X2, WORD_COUNTS, X2, 0);
    for (; op; op = merge_next(op)) {
        emit_add(code, X1, X0, op->offset - lowest->offset);
        emit_field(code, X1, X1, number_log2(WORD_BITS), number_log2(LINE_WORDS));
        emit_element(code, X3, X2, X1, 3);
        emit_add_to(code, X3, op->origin * sizeof(uint64_t[LINE_WORDS]), 1);
        emit_element(code, X3, X2, X1, 2);
        emit_constant(code, X1, op->tally);
        emit_transfer(code, STR, 4, X1, X3,
                      offsetof(struct word_counts, tallies) +
                          op->origin * sizeof(uint32_t[LINE_WORDS]));
    }
    patch_branch(code, alone);
}

// As why_hit, for all the ops in the line at once.
static void note_uses(struct code *code, const struct front_end *front, const struct block *block,
                      const struct op *leader) {
    _Static_assert(sizeof(struct residency) == 1 << 5, "found by a shift");
    struct merged_uses uses = merge_uses(leader);
    load_address(code, block, uses.lowest);
    for (const struct op *op = leader; op; op = merge_next(op)) {
        if (!merge_is_last_of_instruction(op))
            continue;
        unsigned address = op == uses.lowest ? X0 : X1;
        emit_add(code, address, X0, op->offset - uses.lowest->offset);
        emit_transfer(code, STR, 8, address, LAST_ADDRESSES,
                      op->tally * sizeof(struct last_addresses) + op->origin * sizeof(uint64_t));
    }
    emit_field(code, X0, X0, 0, front->why->geometry.shift);
    emit_element(code, X2, RESIDENCIES, LINE_SLOT, 5);
    for (enum origin origin = ORIGIN_READ; origin <= ORIGIN_WRITE; origin++) {
        if (!uses.bytes[origin])
            continue;
        emit_constant(code, X1, uses.bytes[origin]);
        emit_operation(code, LSL, X1, X1, X0);
        emit_transfer(code, LDR, 8, X3, X2, origin * sizeof(uint64_t));
        emit_operation(code, ORR, X3, X3, X1);
        emit_transfer(code, STR, 8, X3, X2, origin * sizeof(uint64_t));
    }
    if (front->has_threads)
        count_words(code, leader, uses.lowest);
}

void compile_hit_test(struct code *code, const struct front_end *front, const struct block *block,
                      const struct op_test *test, const uint32_t *failed) {
    if (test->always_splits) {
        emit_branch(code, B, failed);
        return;
    }
    check_line(code, block, test, failed);
    if (test->hit.page_shift && test->with_page)
        check_page(code, front, test, failed);
    if (test->ticks)
        emit_add(code, CLOCK, CLOCK, 1);
    emit_operation(code, STORE_WORD, CLOCK, AGES, LINE_SLOT);
    if (test->with_page)
        emit_operation(code, STORE_WORD, CLOCK, AGES, PAGE_SLOT);
    if (!front->why)
        return;
    load_note(code, front, LINE_SLOT);
    emit_transfer(code, STR, 8, CLOCK, X1, 0);
    if (test->op->origin != ORIGIN_FETCH)
        note_uses(code, front, block, test->op);
}
