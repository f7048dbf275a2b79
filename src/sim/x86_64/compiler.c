// A block's code is follow_hint for each of its ops, with the op's constants folded in. A hint that
// fails jumps to a stub, far from the hot code, which calls the slow way and comes back. The code
// ends by jumping through the next record's dispatch entry.
#include "sim/run/compiler.h"

#include "sim/run/path.h"
#include "sim/why/why.h"
#include "sim/x86_64/assembler.h"

#include <sys/mman.h>

enum {
    RUNS_BEFORE_COMPILING = 32,
    HOT_BYTES = 16 << 20,
    STUB_BYTES = 6 << 20,
    MAX_OP_BYTES = 256, // in either part
    HUGE_PAGE = 2 << 20,
};

// What the registers hold. RAX, RCX, RDX and RSI are scratch, and the top of the stack is the
// number of dispatch entries.
#define RECORD RBX
#define LIMIT R12
#define CLOCK R13
#define CORE R14
#define DISPATCH R15
#define HINT_TABLE R8
#define KEYS R9
#define AGES R10
#define FLAGS R11
#define NOTES RDI          // under --why
#define LAST_ADDRESSES RBP // likewise

static const enum reg SAVED[] = {RBX, RBP, R12, R13, R14, R15};

typedef const uint64_t *entry_function(struct core *core, const uint64_t *words,
                                       const uint64_t *limit, const struct dispatch *dispatch,
                                       size_t count, const struct last_addresses *last);

struct compiler {
    struct sim *sim;
    uint8_t *mapping, *start;
    const uint8_t *entry, *exit, *slow;
    uint8_t *first_block;
    struct assembler hot, stubs;
};

enum {
    MAPPING_BYTES = HOT_BYTES + STUB_BYTES + HUGE_PAGE
};

static void emit_reload(struct assembler *out, const struct sim *sim) {
    with_memory(out, LOAD, RAX, at(CORE, offsetof(struct core, sim)));
    with_memory(out, LOAD, CLOCK, at(RAX, offsetof(struct sim, clock)));
    with_memory(out, LOAD, HINT_TABLE, at(CORE, offsetof(struct core, hints)));
    with_memory(out, LOAD, KEYS, at(CORE, offsetof(struct core, first.keys)));
    with_memory(out, LOAD, AGES, at(CORE, offsetof(struct core, first.ages)));
    with_memory(out, LOAD, FLAGS, at(CORE, offsetof(struct core, first.flags)));
    if (sim->why) {
        with_memory(out, LOAD, NOTES, at(CORE, offsetof(struct core, why)));
        with_memory(out, LOAD, NOTES, at(NOTES, offsetof(struct why_core, notes)));
    }
}

static void emit_save_clock(struct assembler *out) {
    with_memory(out, LOAD, RAX, at(CORE, offsetof(struct core, sim)));
    with_memory(out, STORE, CLOCK, at(RAX, offsetof(struct sim, clock)));
}

// Leaves the entry's offset in RAX, for the block to count its run.
static void emit_dispatch(struct assembler *out, const uint8_t *exit) {
    _Static_assert(sizeof(struct dispatch) == 1 << 4, "entries are found by a shift");
    with_register(out, COMPARE, RECORD, LIMIT);
    branch(out, IF_NOT_BELOW, exit);
    with_memory(out, LOAD, RAX, at(RECORD, 0));
    with_memory(out, COMPARE, RAX, at(RSP, 0));
    branch(out, IF_NOT_BELOW, exit);
    shift(out, 0, EXT_LEFT, RAX, 4);
    with_memory(out, INDIRECT, EXT_JUMP,
                (struct memory){DISPATCH, RAX, 0, offsetof(struct dispatch, code)});
}

static void emit_exit(struct assembler *out) {
    emit_save_clock(out);
    with_register(out, LOAD, RAX, RECORD);
    pop(out, RCX);
    for (size_t i = COUNT_OF(SAVED); i--;)
        pop(out, SAVED[i]);
    put_return(out);
}

static void emit_entry(struct assembler *out, const struct sim *sim, const uint8_t *exit) {
    for (size_t i = 0; i < COUNT_OF(SAVED); i++)
        push(out, SAVED[i]);
    push(out, R8);
    with_register(out, LOAD, CORE, RDI);
    with_register(out, LOAD, RECORD, RSI);
    with_register(out, LOAD, LIMIT, RDX);
    with_register(out, LOAD, DISPATCH, RCX);
    with_register(out, LOAD, LAST_ADDRESSES, R9);
    emit_reload(out, sim);
    emit_dispatch(out, exit);
}

// Called with an op in RSI.
static void emit_slow(struct assembler *out, const struct sim *sim) {
    push(out, RAX);
    emit_save_clock(out);
    with_register(out, LOAD, RDI, CORE);
    with_register(out, LOAD, RDX, RECORD);
    load_constant(out, RAX, (uintptr_t)(sim->layout.plain ? sim->path->run_op : op_run_slowly));
    with_register(out, INDIRECT, EXT_CALL, RAX);
    emit_reload(out, sim);
    pop(out, RAX);
    put_return(out);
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
    uint8_t *mapping = mmap(NULL, MAPPING_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED)
        return NULL;
    struct compiler *compiler = memory_new(1, sizeof *compiler);
    compiler->sim = sim;
    compiler->mapping = mapping;
    compiler->start = mapping + -(uintptr_t)mapping % HUGE_PAGE;
    struct assembler out = {compiler->start};
    compiler->exit = out.next;
    emit_exit(&out);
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
        munmap(compiler->mapping, MAPPING_BYTES);
    free(compiler);
}

const void *compiler_exit(const struct compiler *compiler) {
    return compiler ? compiler->exit : NULL;
}

// One op being compiled.
struct job {
    const struct sim *sim;
    struct assembler *out;
    const struct op *op;
    const uint8_t *stub;
    uint32_t block_number;
    uint64_t fetched_page; // by the block's last fetch, if that still counts as the latest use
};

static void emit_address(const struct job *job) {
    struct assembler *out = job->out;
    int64_t offset = (int64_t)job->op->offset;
    struct memory slot = at(RECORD, job->op->slot * sizeof(uint64_t));
    if (offset != (int32_t)offset) {
        load_constant(out, RAX, job->op->offset);
        with_memory(out, ADD_TO_REG, RAX, slot);
        return;
    }
    with_memory(out, LOAD, RAX, slot);
    if (offset)
        with_constant(out, WIDE, EXT_ADD, RAX, (int32_t)offset);
}

// With the line in RDX and its slot in RSI.
static void emit_line_check(const struct job *job) {
    with_memory(job->out, COMPARE, RDX, (struct memory){KEYS, RSI, 3, 0});
    branch(job->out, IF_DIFFERENT, job->stub);
    if (job->op->origin == ORIGIN_WRITE) {
        with_memory(job->out, TEST_BYTE, EXT_TEST, (struct memory){FLAGS, RSI, 0, 0});
        put(job->out, LINE_OWNED, 1);
        branch(job->out, IF_ZERO, job->stub);
    }
}

// With the line in RDX and its page's slot in RCX.
static void emit_page_check(const struct job *job, unsigned line_shift) {
    shift(job->out, WIDE, EXT_RIGHT, RDX, job->sim->layout.page_shift - line_shift);
    with_memory(job->out, COMPARE, RDX, (struct memory){KEYS, RCX, 3, 0});
    branch(job->out, IF_DIFFERENT, job->stub);
}

// As why_hinted, with the address in RAX and the slot in RSI.
static void emit_note(const struct job *job, unsigned line_shift) {
    _Static_assert(sizeof(struct line_note) == 1 << 6, "notes are found by a shift");
    struct assembler *out = job->out;
    const struct op *op = job->op;
    shift(out, 0, EXT_LEFT, RSI, 6);
    with_register(out, ADD_TO_REG, RSI, NOTES);
    with_memory(out, LOAD, RCX, at(RSI, offsetof(struct line_note, shadow_age)));
    with_memory(out, STORE, CLOCK, at(RCX, 0));
    if (op->origin == ORIGIN_FETCH)
        return;
    size_t by_origin = op->origin * sizeof(uint64_t);
    with_memory(out, STORE, RAX,
                at(LAST_ADDRESSES, op->tally * sizeof(struct last_addresses) + by_origin));
    with_register(out, LOAD_32, RCX, RAX);
    if (line_shift < 6)
        with_constant(out, 0, EXT_AND, RCX, (1 << line_shift) - 1);
    load_constant(out, RDX, UINT64_MAX >> (64 - op->size));
    with_register(out, SHIFT_BY_CL, EXT_LEFT, RDX);
    with_memory(out, OR_TO_MEMORY, RDX, at(RSI, offsetof(struct line_note, used) + by_origin));
    with_memory(out, UNARY, EXT_INCREMENT,
                at(RSI, offsetof(struct line_note, accesses) + by_origin));
}

static void emit_hit(const struct job *job, bool with_page, unsigned line_shift) {
    with_register(job->out, UNARY, EXT_INCREMENT, CLOCK);
    with_memory(job->out, STORE, CLOCK, (struct memory){AGES, RSI, 3, 0});
    if (with_page)
        with_memory(job->out, STORE, CLOCK, (struct memory){AGES, RCX, 3, 0});
    if (job->sim->why)
        emit_note(job, line_shift);
}

static void emit_varying_op(const struct job *job, unsigned line_shift) {
    struct assembler *out = job->out;
    emit_address(job);
    with_register(out, LOAD, RDX, RAX);
    shift(out, WIDE, EXT_RIGHT, RDX, line_shift);
    if (job->op->size > 1) {
        enum reg offset = job->sim->why ? RCX : RAX;
        if (offset != RAX)
            with_register(out, LOAD_32, offset, RAX);
        with_constant(out, 0, EXT_AND, offset, (1 << line_shift) - 1);
        with_constant(out, 0, EXT_COMPARE, offset, (1 << line_shift) - job->op->size);
        branch(out, IF_ABOVE, job->stub);
    }
    with_register(out, MULTIPLY_32, RCX, RDX);
    put(out, HINT_MULTIPLIER, 4);
    shift(out, 0, EXT_RIGHT, RCX, 32 - HINT_BITS);
    with_memory(out, LOAD_16, RSI,
                (struct memory){HINT_TABLE, RCX, 2, offsetof(struct hint, line)});
    with_memory(out, LOAD_16, RCX,
                (struct memory){HINT_TABLE, RCX, 2, offsetof(struct hint, page)});
    emit_line_check(job);
    emit_page_check(job, line_shift);
    emit_hit(job, true, line_shift);
}

static void emit_constant_op(struct job *job, uint64_t address, unsigned line_shift) {
    struct assembler *out = job->out;
    const struct layout *layout = &job->sim->layout;
    enum side side = side_of(job->op->origin);
    size_t hint = hint_index(side, address >> line_shift) * sizeof(struct hint);
    bool with_page = side == SIDE_DATA || address >> layout->page_shift != job->fetched_page;
    if (side == SIDE_FETCH && layout->merge_fetches)
        job->fetched_page = address >> layout->page_shift;
    load_constant(out, RDX, address >> line_shift);
    with_memory(out, LOAD_16, RSI, at(HINT_TABLE, hint + offsetof(struct hint, line)));
    emit_line_check(job);
    if (with_page) {
        with_memory(out, LOAD_16, RCX, at(HINT_TABLE, hint + offsetof(struct hint, page)));
        emit_page_check(job, line_shift);
    }
    if (job->sim->why && side == SIDE_DATA)
        load_constant(out, RAX, address);
    emit_hit(job, with_page, line_shift);
}

static void emit_op(struct job *job) {
    const struct op *op = job->op;
    unsigned line_shift = job->sim->layout.first_shift[side_of(op->origin)];
    uint64_t address = op->slot ? 0 : op->offset + job->block_number;
    if (further_pieces(address, op->size, line_shift)) {
        branch(job->out, JUMP, job->stub);
        job->fetched_page = NO_LINE;
    } else if (op->slot) {
        emit_varying_op(job, line_shift);
    } else {
        emit_constant_op(job, address, line_shift);
    }
}

// If the store can follow its hint, so could the load, and it would leave no trace of its own.
static bool is_read_modify_write(const struct op *op, const struct op *end) {
    return op + 1 < end && op[0].origin == ORIGIN_READ && op[1].origin == ORIGIN_WRITE &&
           op[0].slot == op[1].slot && op[0].offset == op[1].offset && op[0].size == op[1].size;
}

static void compile(struct compiler *compiler, struct block *block) {
    struct assembler *hot = &compiler->hot, *stubs = &compiler->stubs;
    hot->next += -(uintptr_t)hot->next % 16;
    block->code = (uint32_t)(hot->next - compiler->start);
    with_memory(hot, UNARY, EXT_INCREMENT,
                (struct memory){DISPATCH, RAX, 0, offsetof(struct dispatch, runs)});
    struct job job = {
        .sim = compiler->sim, .out = hot, .block_number = block->number, .fetched_page = NO_LINE};
    for (const struct op *op = block->ops, *end = op + block->op_count; op < end;) {
        job.op = op + (!compiler->sim->why && is_read_modify_write(op, end));
        job.stub = stubs->next;
        emit_op(&job);
        for (; op <= job.op; op++) {
            load_constant(stubs, RSI, (uintptr_t)op);
            branch(stubs, CALL, compiler->slow);
        }
        branch(stubs, JUMP, hot->next);
    }
    with_constant(hot, WIDE, EXT_ADD, RECORD, block->record_words * (int32_t)sizeof(uint64_t));
    emit_dispatch(hot, compiler->exit);
}

const void *compiler_visit(struct compiler *compiler, struct block *block) {
    if (!compiler || (!block->code && ++block->heat < RUNS_BEFORE_COMPILING))
        return compiler_exit(compiler);
    if (!block->code) {
        ptrdiff_t most = (block->op_count + 1) * MAX_OP_BYTES;
        if (compiler->start + HOT_BYTES - compiler->hot.next < most ||
            compiler->start + HOT_BYTES + STUB_BYTES - compiler->stubs.next < most)
            forget_all_code(compiler);
        compile(compiler, block);
    }
    return compiler->start + block->code;
}

const uint64_t *compiler_run(const struct compiler *compiler, struct core *core,
                             const uint64_t *words, const uint64_t *limit) {
    const struct sim *sim = compiler->sim;
    return ((entry_function *)compiler->entry)(core, words, limit, sim->blocks->dispatch.items,
                                               sim->blocks->dispatch.count,
                                               sim->why ? sim->why->last.items : NULL);
}
