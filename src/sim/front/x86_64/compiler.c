// A block's code makes the hit test of each op that leads (merge.h). A test that fails jumps to a
// stub, far from the hot code, which calls the op's handler and comes back. The code ends by
// jumping through the next record's dispatch entry.
#include "sim/front/compiler.h"

#include "sim/front/lookup.h"
#include "sim/front/x86_64/hit_test.h"
#include "sim/front/x86_64/miss.h"

#include <assert.h>
#include <string.h>
#include <sys/mman.h>

enum {
    RUNS_BEFORE_WATCHING = 8,
    RUNS_BEFORE_COMPILING = 48,
    HOT_BYTES = 20 << 20,
    STUB_BYTES = 8 << 20,
    PREFETCH_DISTANCE = 1024,
};

// The top of the stack while compiled code runs. A call from there finds the stack aligned.
#define LIMIT mem(8, RSP, 0)
#define DISPATCH_COUNT mem(8, RSP, 8)
#define FRAME_BYTES 24

static const enum gpr SAVED[] = {RBX, RBP, R12, R13, R14, R15};

typedef const uint64_t *entry_function(struct core *core, const uint64_t *words,
                                       const uint64_t *limit, const struct dispatch *dispatch,
                                       size_t count);

struct compiler {
    struct front_end *front;
    uint8_t *memory;
    uint64_t entry, exit, lookup, merged_lookup, enter_function;
    struct miss_routine misses[ORIGINS][2]; // without a store and with one; 0 until they are needed
    struct x86_encoder hot, stubs;
    struct merged_ops merged; // of the block being compiled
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

// The routines come out the same each time, so that an exit that is in use stays where it is.
void compiler_forget_code(struct compiler *compiler) {
    if (!compiler)
        return;
    struct front_end *front = compiler->front;
    struct x86_encoder *code = &compiler->hot;
    compiler->stubs = x86_encoder_at(compiler->memory + HOT_BYTES, STUB_BYTES);
    *code = x86_encoder_at(compiler->memory, HOT_BYTES);
    compiler->exit = x86_here(code);
    emit_exit(code, front);
    compiler->entry = x86_here(code);
    emit_entry(code, front, compiler->exit);
    compiler->lookup = emit_lookup(code, front, (uintptr_t)lookup_op);
    compiler->merged_lookup = emit_lookup(code, front, (uintptr_t)lookup_merged_ops);
    compiler->enter_function = x86_here(code);
    compile_call(code, front, (uintptr_t)blocks_enter_function);
    X86(code, RET, {0});
    memset(compiler->misses, 0, sizeof compiler->misses);
    front->blocks->no_code = compiler->memory;
    vector_each (block, &front->blocks->by_number)
        if (*block)
            (*block)->code = (*block)->heat = 0;
    vector_each (dispatch, &front->blocks->dispatch)
        dispatch->code = front->blocks->no_code;
}

struct compiler *compiler_new(struct front_end *front) {
    if (front->layout.interprets || (front->why && front->why->geometry.use_shift))
        return NULL;
    uint8_t *memory = mmap(NULL, HOT_BYTES + STUB_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    struct compiler *compiler = memory_new(1, sizeof *compiler);
    compiler->front = front;
    compiler->memory = memory;
    compiler_forget_code(compiler);
    return compiler;
}

void compiler_delete(struct compiler *compiler) {
    if (compiler)
        munmap(compiler->memory, HOT_BYTES + STUB_BYTES);
    free(compiler);
}

// A record whose slots are not as the code expects goes back to the interpreter.
static void emit_guards(struct compiler *compiler, struct block *block) {
    struct x86_encoder *code = &compiler->hot;
    for (int64_t slot = 1; slot < block->record_words; slot++) {
        uint8_t mask = compiler->merged.masks[slot];
        if (!mask)
            continue;
        uint8_t expected = block_low_bits(block)[slot].value & mask;
        if (expected) {
            X86(code, MOV, reg32(RAX), mem(4, RECORD, 8 * slot));
            X86(code, SUB, reg32(RAX), imm(expected));
        }
        X86(code, TEST, expected ? reg8(RAX) : mem(1, RECORD, 8 * slot), imm(mask));
        x86_jump(code, ZYDIS_MNEMONIC_JNZ, compiler->exit);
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

static void come_back(struct compiler *compiler, uint64_t jump) {
    if (jump)
        x86_patch(&compiler->stubs, jump, x86_here(&compiler->hot));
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

static void emit_function_mark(struct compiler *compiler, struct op *op) {
    struct x86_encoder *hot = &compiler->hot;
    X86(hot, CMP, mem(4, CORE, offsetof(struct core, call_stack.function)), imm(op->tally));
    x86_jump(hot, ZYDIS_MNEMONIC_JNZ, x86_here(&compiler->stubs));
    x86_load_constant(&compiler->stubs, RDX, op->tally);
    come_back(compiler, emit_stub(&compiler->stubs, op, compiler->enter_function, NULL));
    emit_add_runs(hot, offsetof(struct core, call_stack.runs), op_run_counts(op));
}

// A compiled miss leaves its line where the ops merged into it would hit.
static void emit_op(struct compiler *compiler, struct block_code *code, const struct op *op,
                    struct merged_op merged) {
    const struct front_end *front = compiler->front;
    struct x86_encoder *stubs = &compiler->stubs;
    struct miss_routine *miss = &compiler->misses[op->origin][merged.stores];
    if (!miss->entry && miss_can_be_compiled(front, side_of(op->origin)))
        *miss =
            compile_miss(stubs, front->current, op->origin, merged.stores, compiler->merged_lookup);
    uint64_t splits = x86_here(stubs), failed = splits, after_lookup = 0, after_miss = 0,
             to_notes = 0;
    uint64_t lookup = op->next_merged ? compiler->merged_lookup : compiler->lookup;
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
    compile_hit_test(code, op, merged, splits, failed);
    come_back(compiler, to_notes);
    if (front->why)
        compile_notes(code, op);
    come_back(compiler, after_lookup);
    come_back(compiler, after_miss);
}

static void compile(struct compiler *compiler, struct block *block) {
    struct x86_encoder *hot = &compiler->hot;
    x86_align(hot, 16);
    block->code = (uint32_t)(hot->next - compiler->memory);
    merge_ops(compiler->front, block, &compiler->merged);
    // What lies at the limit is no record, but it can be read.
    int64_t record_bytes = block->record_words * (int64_t)sizeof(uint64_t);
    X86(hot, LEA, reg64(RAX), mem(8, RECORD, record_bytes));
    X86(hot, CMP, reg64(RAX), LIMIT);
    x86_jump(hot, ZYDIS_MNEMONIC_JNBE, compiler->exit);
    emit_guards(compiler, block);
    X86(hot, PREFETCHT0, mem(1, RECORD, PREFETCH_DISTANCE)); // another CPU wrote the records
    X86(hot, INC, dispatch_field(block->number, offsetof(struct dispatch, runs)));
    if (!block->one_thread)
        emit_add_runs(hot, offsetof(struct core, shared_counts), block_run_counts(block));
    struct block_code code = {compiler->front, hot, block, {true, true}, NO_LINE};
    for (size_t i = 0; i < block->op_count; i++)
        if (block->ops[i].origin == OP_FUNCTION)
            emit_function_mark(compiler, &block->ops[i]);
        else if (compiler->merged.ops[i].leads)
            emit_op(compiler, &code, &block->ops[i], compiler->merged.ops[i]);
    X86(hot, ADD, reg64(RECORD), imm(record_bytes));
    emit_dispatch(hot, block, compiler->exit);
}

const void *compiler_visit(struct compiler *compiler, struct block *block, const uint64_t *record) {
    if (!compiler)
        return NULL;
    if (!block->code)
        block->heat++;
    if (block->heat >= RUNS_BEFORE_WATCHING &&
        merge_watch_slots(block, record, block->heat == RUNS_BEFORE_WATCHING) && block->code) {
        block->code = 0;
        block->heat = RUNS_BEFORE_WATCHING;
    }
    if (block->heat >= RUNS_BEFORE_COMPILING && !block->code) {
        compile(compiler, block);
        compiler->front->compiled_blocks++;
        if (compiler->hot.full || compiler->stubs.full)
            compiler_forget_code(compiler);
    }
    return compiler->memory + block->code;
}

const uint64_t *compiler_run(const struct compiler *compiler, struct core *core,
                             const uint64_t *words, const uint64_t *limit) {
    const struct blocks *blocks = compiler->front->blocks;
    assert(!compiler->hot.full && !compiler->stubs.full);
    return ((entry_function *)compiler->entry)(core, words, limit, blocks->dispatch.items,
                                               blocks->dispatch.count);
}
