#include "sim/front/generator.h"

#include "sim/front/lookup.h"
#include "sim/front/x86_64/hit_test.h"
#include "sim/front/x86_64/miss.h"

#include <string.h>

enum {
    STUB_BYTES = 8 << 20,
    HOT_BYTES = CODE_BYTES - STUB_BYTES,
    PREFETCH_DISTANCE = 1024,
};

// The top of the stack while compiled code runs. A call from there finds the stack aligned.
#define LIMIT mem(8, RSP, 0)
#define DISPATCH_COUNT mem(8, RSP, 8)
#define FRAME_BYTES 24

static const enum gpr SAVED[] = {RBX, RBP, R12, R13, R14, R15};

struct x86_generator {
    struct code_generator generator;
    struct block_code code; // of the block being compiled
    uint64_t exit, lookup, merged_lookup, enter_function;
    struct miss_routine misses[ORIGINS][2]; // without a store and with one; 0 until they are needed
    struct x86_encoder hot, stubs;
};

static struct x86_operand dispatch_field(uint32_t number, size_t offset) {
    return mem(8, DISPATCH, (int64_t)(number * sizeof(struct dispatch) + offset));
}

// The likeliest successors of `block` get a test each, since the host predicts those far better
// than one jump with many targets.
static void emit_dispatch(struct x86_encoder *code, const struct block *block, uint64_t exit) {
    _Static_assert(sizeof(struct dispatch) == 1 << 4, "entries are found by a shift");
    X86(code, MOV, reg64(RAX), mem(8, RECORD, 0));
    for (unsigned i = 0; block && i < BLOCK_SUCCESSORS && block->successors[i].count; i++) {
        X86(code, CMP, reg64(RAX), imm(block->successors[i].number));
        uint64_t other = x86_jump_short(code, ZYDIS_MNEMONIC_JNZ, X86_LATER);
        X86(code, JMP,
            dispatch_field(block->successors[i].number, offsetof(struct dispatch, code)));
        x86_patch_short(code, other, x86_here(code));
    }
    X86(code, CMP, reg64(RAX), DISPATCH_COUNT);
    x86_jump(code, ZYDIS_MNEMONIC_JNB, exit);
    X86(code, SHL, reg32(RAX), imm(4));
    X86(code, JMP, mem_indexed(8, DISPATCH, RAX, 1, offsetof(struct dispatch, code)));
}

static void emit_exit(struct x86_encoder *code, const struct front_end *front) {
    if (front->vectors)
        X86(code, VZEROUPPER, {0});
    x86_load_constant(code, RAX, (uintptr_t)&front->clock);
    X86(code, MOV, mem(8, RAX, 0), reg64(CLOCK));
    X86(code, MOV, reg64(RAX), reg64(RECORD));
    X86(code, ADD, reg64(RSP), imm(FRAME_BYTES));
    for (size_t i = COUNT_OF(SAVED); i--;)
        X86(code, POP, reg64(SAVED[i]));
    X86(code, RET, {0});
}

static void emit_entry(struct x86_encoder *code, const struct front_end *front, uint64_t exit) {
    for (size_t i = 0; i < COUNT_OF(SAVED); i++)
        X86(code, PUSH, reg64(SAVED[i]));
    X86(code, SUB, reg64(RSP), imm(FRAME_BYTES));
    X86(code, MOV, LIMIT, reg64(RDX));
    X86(code, MOV, DISPATCH_COUNT, reg64(R8));
    X86(code, MOV, reg64(RECORD), reg64(RSI));
    X86(code, MOV, reg64(DISPATCH), reg64(RCX));
    x86_load_constant(code, CLOCK, (uintptr_t)&front->clock);
    X86(code, MOV, reg64(CLOCK), mem(8, CLOCK, 0));
    X86(code, MOV, reg64(CORE), reg64(RDI));
    X86(code, LEA, reg64(AGES), mem(8, CORE, offsetof(struct core, slot_words)));
    X86(code, LEA, reg64(KEYS),
        mem(8, AGES, (int64_t)(front->layout.slot_count * sizeof(uint64_t))));
    if (front->why)
        load_why_registers(code, front);
    emit_dispatch(code, NULL, exit);
}

// Returns the entry of a routine that is called with an op in RSI, and that returns no slot there.
static uint64_t emit_lookup(struct x86_encoder *code, const struct front_end *front,
                            uintptr_t function) {
    x86_align(code, 32);
    uint64_t entry = x86_here(code);
    X86(code, MOV, reg64(RDX), reg64(RECORD));
    X86(code, MOV, reg64(RCX), reg64(CLOCK));
    compile_call(code, front, function);
    X86(code, MOV, reg64(CLOCK), reg64(RAX));
    X86(code, XOR, reg32(RSI), reg32(RSI));
    X86(code, RET, {0});
    return entry;
}

static entry_function *start(struct code_generator *generator, uint8_t *memory) {
    struct x86_generator *x86 = (struct x86_generator *)generator;
    const struct front_end *front = x86->code.front;
    struct x86_encoder *code = &x86->hot;
    x86->stubs = x86_encoder_at(memory + HOT_BYTES, STUB_BYTES);
    *code = x86_encoder_at(memory, HOT_BYTES);
    x86->exit = x86_here(code);
    emit_exit(code, front);
    uint64_t entry = x86_here(code);
    emit_entry(code, front, x86->exit);
    x86->lookup = emit_lookup(code, front, (uintptr_t)lookup_op);
    x86->merged_lookup = emit_lookup(code, front, (uintptr_t)lookup_merged_ops);
    x86->enter_function = x86_here(code);
    compile_call(code, front, (uintptr_t)blocks_enter_function);
    X86(code, RET, {0});
    memset(x86->misses, 0, sizeof x86->misses);
    return (entry_function *)entry;
}

static void emit_guards(struct x86_generator *x86, struct block *block, const uint8_t *masks) {
    struct x86_encoder *code = &x86->hot;
    for (int64_t slot = 1; slot < block->record_words; slot++) {
        uint8_t mask = masks[slot];
        if (!mask)
            continue;
        uint8_t expected = block_low_bits(block)[slot].value & mask;
        if (expected) {
            X86(code, MOV, reg32(RAX), mem(4, RECORD, 8 * slot));
            X86(code, SUB, reg32(RAX), imm(expected));
        }
        X86(code, TEST, expected ? reg8(RAX) : mem(1, RECORD, 8 * slot), imm(mask));
        x86_jump(code, ZYDIS_MNEMONIC_JNZ, x86->exit);
    }
}

// Returns the jump back, which has no target yet. With `slot_found`, that is taken only if the
// routine returns no slot, and the other one is put there.
static uint64_t emit_stub(struct x86_encoder *stubs, const struct op *op, uint64_t routine,
                          uint64_t *slot_found) {
    x86_load_constant(stubs, RSI, (uintptr_t)op);
    x86_jump(stubs, ZYDIS_MNEMONIC_CALL, routine);
    if (slot_found) {
        X86(stubs, TEST, reg32(RSI), reg32(RSI));
        *slot_found = x86_jump(stubs, ZYDIS_MNEMONIC_JNZ, X86_LATER);
    }
    return x86_jump(stubs, ZYDIS_MNEMONIC_JMP, X86_LATER);
}

static void come_back(struct x86_generator *x86, uint64_t jump) {
    if (jump)
        x86_patch(&x86->stubs, jump, x86_here(&x86->hot));
}

// To the run_counts at that offset in the core.
static void emit_add_runs(struct x86_encoder *code, size_t offset, struct run_counts counts) {
    uint64_t amounts[sizeof counts / sizeof(uint64_t)];
    memcpy(amounts, &counts, sizeof counts);
    for (size_t i = 0; i < COUNT_OF(amounts); i++)
        if (amounts[i])
            X86(code, ADD, mem(8, CORE, (int64_t)(offset + i * sizeof *amounts)),
                imm((int64_t)amounts[i]));
}

static void function_mark(struct code_generator *generator, const struct op *op) {
    struct x86_generator *x86 = (struct x86_generator *)generator;
    struct x86_encoder *hot = &x86->hot;
    X86(hot, CMP, mem(4, CORE, offsetof(struct core, call_stack.function)), imm(op->tally));
    x86_jump(hot, ZYDIS_MNEMONIC_JNZ, x86_here(&x86->stubs));
    x86_load_constant(&x86->stubs, RDX, op->tally);
    come_back(x86, emit_stub(&x86->stubs, op, x86->enter_function, NULL));
    emit_add_runs(hot, offsetof(struct core, call_stack.runs), op_run_counts(op));
}

// A compiled miss leaves its line where the ops merged into it would hit.
static void emit_test(struct code_generator *generator, const struct op_test *test) {
    struct x86_generator *x86 = (struct x86_generator *)generator;
    const struct block_code *code = &x86->code;
    const struct front_end *front = code->front;
    const struct op *op = test->op;
    struct merged_op merged = test->merged;
    struct x86_encoder *stubs = &x86->stubs;
    struct miss_routine *miss = &x86->misses[op->origin][merged.stores];
    if (!miss->entry && miss_can_be_compiled(front, side_of(op->origin)))
        *miss = compile_miss(stubs, front->current, op->origin, merged.stores, x86->merged_lookup);
    uint64_t splits = x86_here(stubs), failed = splits, after_lookup = 0, after_miss = 0,
             to_notes = 0;
    uint64_t lookup = op->next_merged ? x86->merged_lookup : x86->lookup;
    if (!miss->entry || !merged.fits)
        after_lookup = emit_stub(stubs, op, lookup, NULL);
    if (miss->entry) {
        failed = x86_here(stubs);
        bool passes_op = miss->entry_with_op && !(op->tally & OP_UNRESOLVED);
        if (passes_op) {
            compile_address(stubs, code->block, MISS_ADDRESS, op);
            x86_load_constant(stubs, MISS_TALLY, op->tally);
        }
        after_miss = emit_stub(stubs, op, passes_op ? miss->entry_with_op : miss->entry,
                               front->why ? &to_notes : NULL);
    }
    compile_hit_test(code, test, splits, failed);
    come_back(x86, to_notes);
    if (front->why)
        compile_notes(code, op);
    come_back(x86, after_lookup);
    come_back(x86, after_miss);
}

static int64_t record_bytes(const struct block *block) {
    return block->record_words * (int64_t)sizeof(uint64_t);
}

static const uint8_t *begin_block(struct code_generator *generator, struct block *block,
                                  const struct merged_ops *merged) {
    struct x86_generator *x86 = (struct x86_generator *)generator;
    struct x86_encoder *hot = &x86->hot;
    x86->code.block = block;
    x86_align(hot, 16);
    const uint8_t *entry = hot->next;
    // What lies at the limit is no record, but it can be read.
    X86(hot, LEA, reg64(RAX), mem(8, RECORD, record_bytes(block)));
    X86(hot, CMP, reg64(RAX), LIMIT);
    x86_jump(hot, ZYDIS_MNEMONIC_JNBE, x86->exit);
    emit_guards(x86, block, merged->masks);
    X86(hot, PREFETCHT0, mem(1, RECORD, PREFETCH_DISTANCE)); // another CPU wrote the records
    X86(hot, INC, dispatch_field(block->number, offsetof(struct dispatch, runs)));
    if (!block->one_thread)
        emit_add_runs(hot, offsetof(struct core, shared_counts), block_run_counts(block));
    return entry;
}

static bool end_block(struct code_generator *generator) {
    struct x86_generator *x86 = (struct x86_generator *)generator;
    X86(&x86->hot, ADD, reg64(RECORD), imm(record_bytes(x86->code.block)));
    emit_dispatch(&x86->hot, x86->code.block, x86->exit);
    return !x86->hot.full && !x86->stubs.full;
}

struct code_generator *generator_new(const struct front_end *front) {
    struct x86_generator *x86 = memory_new(1, sizeof *x86);
    x86->generator =
        (struct code_generator){start, begin_block, function_mark, emit_test, end_block};
    x86->code = (struct block_code){front, &x86->hot, NULL};
    return &x86->generator;
}
