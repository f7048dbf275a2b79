#include "sim/front/x86_64/hit_test.h"

#define LINE_SLOT RSI
#define PAGE_SLOT RCX

void compile_address(struct x86_encoder *code, const struct block *block, enum gpr reg,
                     const struct op *op) {
    struct x86_operand slot = mem(8, RECORD, op->slot * (int64_t)sizeof(uint64_t));
    if (!op->slot) {
        x86_load_constant(code, reg, op->offset + block->number);
    } else if ((int64_t)op->offset != (int32_t)op->offset) {
        x86_load_constant(code, reg, op->offset);
        X86(code, ADD, reg64(reg), slot);
    } else {
        X86(code, MOV, reg64(reg), slot);
        if (op->offset)
            X86(code, ADD, reg64(reg), imm((int64_t)op->offset));
    }
}

static void check_key(struct x86_encoder *code, enum gpr slot, size_t further, uint64_t failed) {
    X86(code, CMP, reg64(RAX),
        mem_indexed(8, KEYS, slot, 8, (int64_t)(further * sizeof(uint64_t))));
    x86_jump(code, ZYDIS_MNEMONIC_JNZ, failed);
}

static struct x86_operand in_notes(const struct front_end *front, enum gpr slot) {
    size_t further = (SLOT_NOTES - SLOT_KEYS) * front->layout.slot_count;
    return mem_indexed(8, KEYS, slot, 8, (int64_t)(further * sizeof(uint64_t)));
}

// With the address in RAX.
static void check_fits(struct x86_encoder *code, unsigned line_shift, uint32_t size,
                       uint64_t failed) {
    int64_t last_fitting = (1 << line_shift) - (int64_t)size;
    if (line_shift <= 8) { // so that the offset in the line fills a byte
        X86(code, IMUL, reg32(RCX), reg32(RAX), imm(256 >> line_shift));
        X86(code, CMP, reg8(RCX), imm(last_fitting << (8 - line_shift)));
    } else {
        X86(code, MOV, reg32(RCX), reg32(RAX));
        X86(code, AND, reg32(RCX), imm((1 << line_shift) - 1));
        X86(code, CMP, reg32(RCX), imm(last_fitting));
    }
    x86_jump(code, ZYDIS_MNEMONIC_JNBE, failed);
}

// Leaves the two slots in their registers. `known` is the address if that is a constant.
static void check_slots(const struct block_code *block, const struct hit_test *test,
                        const uint64_t *known, bool with_page, uint64_t failed) {
    struct x86_encoder *code = block->code;
    enum gpr index = known ? NO_GPR : RCX;
    size_t entry =
        line_prediction(test->side, known ? prediction_index(*known >> test->line_shift) : 0);
    if (known) {
        x86_load_constant(code, RAX, *known >> test->line_shift);
    } else {
        X86(code, SHR, reg64(RAX), imm(test->line_shift));
        X86(code, IMUL, reg32(RCX), reg32(RAX), imm(PREDICTION_MULTIPLIER));
        X86(code, SHR, reg32(RCX), imm(32 - PREDICTION_BITS));
    }
    X86(code, MOV, reg32(LINE_SLOT), in_predictor(entry, index, 8));
    if (!test->page_shift)
        X86(code, MOV, reg32(PAGE_SLOT),
            in_predictor(entry + offsetof(struct prediction, page_slot), index, 8));
    check_key(code, LINE_SLOT, test->keys, failed);
    if (!test->page_shift || !with_page)
        return;
    X86(code, SHR, reg64(RAX), imm(test->page_shift - test->line_shift));
    if (!known) {
        X86(code, MOV, reg32(RCX), reg32(RAX));
        X86(code, AND, reg32(RCX), imm(PAGE_PREDICTIONS - 1));
    }
    entry =
        page_prediction(test->side, known ? (*known >> test->page_shift) % PAGE_PREDICTIONS : 0);
    X86(code, MOV, reg32(PAGE_SLOT), in_predictor(entry, index, 4));
    if (block->front->layout.huge_mask)
        X86(code, OR, reg64(RAX), in_notes(block->front, PAGE_SLOT));
    check_key(code, PAGE_SLOT, 0, failed);
}

// With the lowest of their addresses in RCX, which is `lowest`'s.
static void count_words(const struct block_code *block, const struct op *op,
                        const struct op *lowest) {
    struct x86_encoder *code = block->code;
    X86(code, TEST, reg64(WORD_COUNTS), reg64(WORD_COUNTS));
    uint64_t alone = x86_jump(code, ZYDIS_MNEMONIC_JZ, X86_LATER);
    X86(code, IMUL, reg64(RDX), reg64(LINE_SLOT),
        imm(sizeof(struct word_counts) / sizeof(struct residency)));
    X86(code, ADD, reg64(RDX), reg64(WORD_COUNTS));
    for (; op; op = merge_next(op)) {
        X86(code, LEA, reg32(RAX), mem(8, RCX, (int64_t)(op->offset - lowest->offset)));
        X86(code, AND, reg32(RAX), imm((LINE_WORDS - 1) * WORD_BITS));
        X86(code, INC,
            mem_indexed(8, RDX, RAX, 8 / WORD_BITS, op->origin * (int64_t)(8 * LINE_WORDS)));
        X86(code, MOV,
            mem_indexed(4, RDX, RAX, 4 / WORD_BITS,
                        (int64_t)offsetof(struct word_counts, tallies) +
                            op->origin * (int64_t)(4 * LINE_WORDS)),
            imm(op->tally));
    }
    x86_patch(code, alone, x86_here(code));
}

// As why_hit, for all the ops in the line at once.
static void note_uses(const struct block_code *block, const struct op *leader) {
    _Static_assert(sizeof(struct residency) == 32, "found by a shift");
    struct x86_encoder *code = block->code;
    unsigned line_shift = block->front->why->geometry.shift;
    if (leader->size > 1U << line_shift) // it always splits
        return;
    struct merged_uses uses = merge_uses(leader);
    compile_address(code, block->block, RCX, uses.lowest);
    for (const struct op *op = leader; op; op = merge_next(op)) {
        uint64_t distance = op->offset - uses.lowest->offset;
        if (!merge_is_last_of_instruction(op))
            continue;
        if (distance)
            X86(code, LEA, reg64(RAX), mem(8, RCX, (int64_t)distance));
        size_t last = op->tally * sizeof(struct last_addresses) + op->origin * sizeof(uint64_t);
        X86(code, MOV, mem(8, LAST_ADDRESSES, (int64_t)last), reg64(distance ? RAX : RCX));
    }
    if (line_shift < 6)
        X86(code, AND, reg32(RCX), imm((1 << line_shift) - 1));
    X86(code, SHL, reg32(LINE_SLOT), imm(5));
    for (enum origin origin = ORIGIN_READ; origin <= ORIGIN_WRITE; origin++) {
        if (!uses.bytes[origin])
            continue;
        x86_load_constant(code, RDX, uses.bytes[origin]);
        X86(code, SHL, reg64(RDX), reg8(RCX));
        X86(code, OR, mem_indexed(8, RESIDENCIES, LINE_SLOT, 1, 8 * (int64_t)origin), reg64(RDX));
    }
    if (block->front->has_threads)
        count_words(block, leader, uses.lowest);
}

void compile_hit_test(const struct block_code *block, const struct op_test *test, uint64_t splits,
                      uint64_t failed) {
    struct x86_encoder *code = block->code;
    const struct op *op = test->op;
    if (test->always_splits) {
        x86_jump(code, ZYDIS_MNEMONIC_JMP, splits);
        return;
    }
    if (op->slot)
        compile_address(code, block->block, RAX, op);
    if (op->slot && !test->merged.fits)
        check_fits(code, test->hit.line_shift, op->size, splits);
    check_slots(block, &test->hit, op->slot ? NULL : &test->address, test->with_page, failed);
    if (test->ticks)
        X86(code, INC, reg64(CLOCK));
    X86(code, MOV, mem_indexed(8, AGES, LINE_SLOT, 8, 0), reg64(CLOCK));
    if (test->with_page)
        X86(code, MOV, mem_indexed(8, AGES, PAGE_SLOT, 8, 0), reg64(CLOCK));
}

void compile_notes(const struct block_code *block, const struct op *op) {
    struct x86_encoder *code = block->code;
    X86(code, MOV, reg64(RCX), in_notes(block->front, LINE_SLOT));
    X86(code, MOV, mem(8, RCX, 0), reg64(CLOCK));
    if (op->origin != ORIGIN_FETCH)
        note_uses(block, op);
}

void load_why_registers(struct x86_encoder *code, const struct front_end *front) {
    x86_load_constant(code, LAST_ADDRESSES, (uintptr_t)&front->why->last.items);
    X86(code, MOV, reg64(LAST_ADDRESSES), mem(8, LAST_ADDRESSES, 0));
    X86(code, MOV, reg64(RESIDENCIES), mem(8, CORE, offsetof(struct core, why)));
    X86(code, MOV, reg64(WORD_COUNTS), mem(8, RESIDENCIES, offsetof(struct why_thread, counts)));
    X86(code, MOV, reg64(RESIDENCIES),
        mem(8, RESIDENCIES, offsetof(struct why_thread, residencies)));
}

void compile_call(struct x86_encoder *code, const struct front_end *front, uintptr_t function) {
    if (front->vectors)
        X86(code, VZEROUPPER, {0});
    X86(code, MOV, reg64(RDI), reg64(CORE));
    x86_load_constant(code, RAX, function);
    X86(code, PUSH, reg64(RSI));
    X86(code, CALL, reg64(RAX));
    X86(code, POP, reg64(RSI));
    if (front->why)
        load_why_registers(code, front);
}
