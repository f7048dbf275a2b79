// A block's code follows the hint of each op that leads (hit.h, run/merge.h). A hint that
// fails jumps to a stub, far from the hot code, which calls the slow way and comes back. The code
// ends by jumping through the next record's dispatch entry.
#include "sim/run/compiler.h"

#include "sim/run/merge.h"
#include "sim/why/why.h"
#include "sim/x86_64/hit.h"
#include "sim/x86_64/note.h"
#include "sim/x86_64/registers.h"
#include "sim/x86_64/shortcut.h"
#include "sim/x86_64/split.h"
#include "sim/x86_64/vectors.h"

#include <sys/mman.h>

enum {
    RUNS_BEFORE_WATCHING = 8,
    RUNS_BEFORE_COMPILING = 48,
    HOT_BYTES = 16 << 20,
    STUB_BYTES = 12 << 20,
    MAX_OP_BYTES = 256, // in either part
    PREFETCH_DISTANCE = 1024,
};

// The top of the stack while compiled code runs.
struct frame {
    const uint64_t *limit;
    size_t dispatch_count;
    uint64_t alignment;
};
#define FRAME(field) at(RSP, offsetof(struct frame, field))

static const enum reg SAVED[] = {RBX, RBP, R12, R13, R14, R15};

typedef const uint64_t *entry_function(struct core *core, const uint64_t *words,
                                       const uint64_t *limit, const struct dispatch *dispatch,
                                       size_t count);

struct compiler {
    struct sim *sim;
    uint8_t *start;
    const uint8_t *entry, *exit, *slow, *shortcuts[SHORTCUT_KINDS];
    const uint8_t *splits[ORIGIN_WRITE + 1]; // or NULL
    uint8_t *first_block;
    struct assembler hot, stubs;
    struct merged_ops merged; // of the block being compiled
};

static void emit_why_registers(struct assembler *out, const struct sim *sim) {
    load_constant(out, LAST_ADDRESSES, (uintptr_t)&sim->why->last.items);
    with_memory(out, LOAD, LAST_ADDRESSES, at(LAST_ADDRESSES, 0));
    with_memory(out, LOAD, NOTES, at(CORE, offsetof(struct core, why)));
    with_memory(out, LOAD, NOTES, at(NOTES, offsetof(struct why_core, notes)));
}

static struct memory dispatch_field(uint32_t number, size_t offset) {
    return at(DISPATCH, number * sizeof(struct dispatch) + offset);
}

// The usual successors of `block` get a test each, since the host predicts those far better than
// one jump with many targets.
static void emit_dispatch(struct assembler *out, const struct block *block, const uint8_t *exit) {
    _Static_assert(sizeof(struct dispatch) == 1 << 4, "entries are found by a shift");
    with_memory(out, LOAD, RAX, at(RECORD, 0));
    for (unsigned i = 0; block && i < BLOCK_SUCCESSORS && block->successors[i].count; i++) {
        uint32_t number = block->successors[i].number;
        with_constant(out, WIDE, EXT_COMPARE, RAX, (int32_t)number);
        uint8_t *other = branch_near(out, IF_DIFFERENT);
        with_memory(out, INDIRECT, EXT_JUMP,
                    dispatch_field(number, offsetof(struct dispatch, code)));
        land_here(out, other);
    }
    with_memory(out, COMPARE, RAX, FRAME(dispatch_count));
    branch(out, IF_NOT_BELOW, exit);
    shift(out, 0, EXT_LEFT, RAX, 4);
    with_memory(out, INDIRECT, EXT_JUMP,
                (struct memory){DISPATCH, RAX, 0, offsetof(struct dispatch, code)});
}

static void emit_exit(struct assembler *out, const struct sim *sim) {
    if (shortcut_can_be_compiled(sim))
        clear_upper_halves(out);
    load_constant(out, RAX, (uintptr_t)&sim->clock);
    with_memory(out, STORE, CLOCK, at(RAX, 0));
    with_register(out, LOAD, RAX, RECORD);
    with_constant(out, WIDE, EXT_ADD, RSP, sizeof(struct frame));
    for (size_t i = COUNT_OF(SAVED); i--;)
        pop(out, SAVED[i]);
    put_return(out);
}

static void emit_entry(struct assembler *out, const struct sim *sim, const uint8_t *exit) {
    for (size_t i = 0; i < COUNT_OF(SAVED); i++)
        push(out, SAVED[i]);
    push(out, RDI);
    push(out, R8);
    push(out, RDX);
    with_register(out, LOAD, RECORD, RSI);
    with_register(out, LOAD, DISPATCH, RCX);
    load_constant(out, CLOCK, (uintptr_t)&sim->clock);
    with_memory(out, LOAD, CLOCK, at(CLOCK, 0));
    with_register(out, LOAD, CORE, RDI);
    with_memory(out, LOAD, KEYS, at(RDI, offsetof(struct core, first.keys)));
    with_memory(out, LOAD, AGES, at(RDI, offsetof(struct core, first.ages)));
    if (sim->why)
        emit_why_registers(out, sim);
    emit_dispatch(out, NULL, exit);
}

// The rest of a routine that has put the arguments in place.
static void emit_call(struct assembler *out, const struct sim *sim, uintptr_t function,
                      enum reg result) {
    push(out, RAX);
    load_constant(out, RAX, function);
    with_register(out, INDIRECT, EXT_CALL, RAX);
    with_register(out, LOAD, result, RAX);
    if (sim->why)
        emit_why_registers(out, sim);
    pop(out, RAX);
    put_return(out);
}

// Called with an op in RSI.
static void emit_slow(struct assembler *out, const struct sim *sim) {
    if (shortcut_can_be_compiled(sim))
        clear_upper_halves(out);
    with_register(out, LOAD, RDI, CORE);
    with_register(out, LOAD, RDX, RECORD);
    with_register(out, LOAD, RCX, CLOCK);
    emit_call(out, sim, (uintptr_t)op_run_slowly, CLOCK);
}

// Called with an address in RSI and a tally in RDX. It answers in RAX, or under --why in RSI.
static void emit_shortcut(struct assembler *out, const struct sim *sim, shortcut *function) {
    with_register(out, LOAD, RDI, CORE);
    with_register(out, UNARY, EXT_INCREMENT, CLOCK);
    with_register(out, LOAD, RCX, CLOCK);
    if (sim->why) {
        emit_call(out, sim, (uintptr_t)function, RSI);
        return;
    }
    load_constant(out, RAX, (uintptr_t)function);
    with_register(out, INDIRECT, EXT_JUMP, RAX);
}

static void emit_shortcuts(struct compiler *compiler) {
    const struct sim *sim = compiler->sim;
    for (enum shortcut_kind kind = 0; kind < SHORTCUT_KINDS; kind++) {
        compiler->shortcuts[kind] = compiler->hot.next;
        if (shortcut_can_be_compiled(sim))
            compiler->shortcuts[kind] = shortcut_compile(&compiler->hot, sim->current, kind);
        else
            emit_shortcut(&compiler->hot, sim, sim->shortcuts[kind]);
    }
    for (enum origin origin = 0; shortcut_can_be_compiled(sim) && origin <= ORIGIN_WRITE; origin++)
        compiler->splits[origin] =
            split_compile(&compiler->hot, sim, origin, compiler->shortcuts[origin]);
    compiler->first_block = compiler->hot.next;
}

static void forget_all_code(struct compiler *compiler) {
    struct blocks *blocks = compiler->sim->blocks;
    vector_each (block, &blocks->by_number)
        if (*block)
            (*block)->code = (*block)->heat = 0;
    vector_each (dispatch, &blocks->dispatch)
        dispatch->code = compiler->exit;
    compiler->hot.next = compiler->first_block;
    compiler->stubs.next = compiler->start + HOT_BYTES;
}

struct compiler *compiler_new(struct sim *sim) {
    if (sim->why && sim->why->use_shift)
        return NULL;
    uint8_t *mapping = mmap(NULL, HOT_BYTES + STUB_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED)
        return NULL;
    struct compiler *compiler = memory_new(1, sizeof *compiler);
    compiler->sim = sim;
    compiler->start = mapping;
    struct assembler out = {compiler->start};
    compiler->exit = out.next;
    emit_exit(&out, sim);
    compiler->entry = out.next;
    emit_entry(&out, sim, compiler->exit);
    compiler->slow = out.next;
    emit_slow(&out, sim);
    compiler->first_block = out.next;
    forget_all_code(compiler);
    return compiler;
}

void compiler_delete(struct compiler *compiler) {
    if (compiler)
        munmap(compiler->start, HOT_BYTES + STUB_BYTES);
    free(compiler);
}

const void *compiler_exit(const struct compiler *compiler) {
    return compiler ? compiler->exit : NULL;
}

static bool may_split_in_two(const struct compiler *compiler, const struct job *job) {
    const struct op *op = job->op;
    return op->origin != ORIGIN_FETCH && compiler->splits[op->origin] && !job->merged.fits &&
           job->merged.next_member == NO_MEMBER && op->size <= 1 << USUAL_LINE_SHIFT;
}

// For the job's op and its members. The jumps back to the hot code are left for later.
static void emit_stub(struct compiler *compiler, struct job *job, struct block *block,
                      uint8_t *returns[2]) {
    struct assembler *out = &compiler->stubs;
    struct op *op = job->op;
    job->stub = out->next;
    returns[0] = NULL;
    bool splits = may_split_in_two(compiler, job);
    if (compiler->sim->shortcuts[op->origin]) {
        bool modifies = job->merged.stores && op->origin == ORIGIN_READ;
        op_resolve(compiler->sim, op);
        emit_address(out, RSI, job);
        load_constant(out, RDX, op->tally);
        if (splits)
            load_constant(out, RCX, op->size);
        branch(out, CALL,
               splits ? compiler->splits[op->origin]
                      : compiler->shortcuts[modifies ? SHORTCUT_MODIFY : op->origin]);
        enum reg answer = compiler->sim->why ? RSI : RAX;
        with_register(out, TEST_32, answer, answer);
        returns[0] = branch_later(out, IF_DIFFERENT);
    }
    job->split_stub = splits ? job->stub : out->next;
    ptrdiff_t member = op - block->ops;
    do {
        load_constant(out, RSI, (uintptr_t)&block->ops[member]);
        branch(out, CALL, compiler->slow);
    } while ((member = compiler->merged.ops[member].next_member) != NO_MEMBER);
    returns[1] = branch_later(out, JUMP);
}

// A record whose slots are not as the code expects goes back to the interpreter.
static void emit_guards(struct compiler *compiler, struct block *block) {
    struct assembler *out = &compiler->hot;
    for (size_t slot = 1; slot < block->record_words; slot++) {
        uint8_t mask = compiler->merged.masks[slot];
        if (!mask)
            continue;
        uint8_t expected = block_low_bits(block)[slot].value & mask;
        if (expected) {
            with_memory(out, LOAD_32, RAX, at(RECORD, slot * sizeof(uint64_t)));
            with_constant(out, 0, EXT_SUBTRACT, RAX, expected);
            with_register(out, TEST_BYTE, EXT_TEST, RAX);
        } else {
            with_memory(out, TEST_BYTE, EXT_TEST, at(RECORD, slot * sizeof(uint64_t)));
        }
        put(out, mask, 1);
        branch(out, IF_DIFFERENT, compiler->exit);
    }
}

static void compile(struct compiler *compiler, struct block *block) {
    struct assembler *hot = &compiler->hot;
    if (!compiler->shortcuts[0])
        emit_shortcuts(compiler);
    align(hot, 16);
    block->code = (uint32_t)(hot->next - compiler->start);
    merge_ops(compiler->sim, block, &compiler->merged);
    // What lies at the limit is no record, but it can be read.
    int32_t record_bytes = block->record_words * (int32_t)sizeof(uint64_t);
    with_memory(hot, LOAD_ADDRESS, RAX, at(RECORD, (size_t)record_bytes));
    with_memory(hot, COMPARE, RAX, FRAME(limit));
    branch(hot, IF_ABOVE, compiler->exit);
    emit_guards(compiler, block);
    // The records were written by another CPU.
    with_memory(hot, PREFETCH, EXT_TO_L1, at(RECORD, PREFETCH_DISTANCE));
    with_memory(hot, UNARY, EXT_INCREMENT,
                dispatch_field(block->number, offsetof(struct dispatch, runs)));
    struct job job = {compiler->sim, hot, .block_number = block->number, .clock_used = {true, true},
                      .fetched_page = NO_LINE};
    for (size_t i = 0; i < block->op_count; i++) {
        job.op = &block->ops[i];
        job.merged = compiler->merged.ops[i];
        if (!job.merged.leads)
            continue;
        uint8_t *returns[2];
        emit_stub(compiler, &job, block, returns);
        emit_op(&job);
        if (returns[0])
            aim(returns[0], hot->next);
        if (compiler->sim->why)
            emit_note(&job, block, &compiler->merged);
        aim(returns[1], hot->next);
    }
    with_constant(hot, WIDE, EXT_ADD, RECORD, record_bytes);
    emit_dispatch(hot, block, compiler->exit);
}

const void *compiler_visit(struct compiler *compiler, struct block *block, const uint64_t *record) {
    if (!compiler)
        return NULL;
    block->heat += !block->code;
    if (block->heat >= RUNS_BEFORE_WATCHING && compiler->sim->layout.usual &&
        merge_watch_slots(block, record, block->heat == RUNS_BEFORE_WATCHING) && block->code) {
        block->code = 0;
        block->heat = RUNS_BEFORE_WATCHING;
    }
    if (block->heat < RUNS_BEFORE_COMPILING)
        return compiler->exit;
    if (!block->code) {
        ptrdiff_t most = (block->op_count + STREAM_MAX_RECORD_WORDS) * MAX_OP_BYTES;
        if (compiler->start + HOT_BYTES - compiler->hot.next < most ||
            compiler->start + HOT_BYTES + STUB_BYTES - compiler->stubs.next < most) {
            forget_all_code(compiler);
            return compiler->exit;
        }
        compile(compiler, block);
    }
    return compiler->start + block->code;
}

const uint64_t *compiler_run(const struct compiler *compiler, struct core *core,
                             const uint64_t *words, const uint64_t *limit) {
    const struct sim *sim = compiler->sim;
    return ((entry_function *)compiler->entry)(core, words, limit, sim->blocks->dispatch.items,
                                               sim->blocks->dispatch.count);
}
