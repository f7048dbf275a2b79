// A conditional branch reaches only 1M, so each block's stubs lie just before it.
#include "sim/front/generator.h"

#include "sim/front/aarch64/hit_test.h"
#include "sim/front/aarch64/miss.h"
#include "sim/front/lookup.h"

#include <string.h>

enum {
    STUB_WORDS = 6 // the op's address, a call and the jump back
};

// The stack while compiled code runs.
struct compiled_frame {
    uint64_t saved[X30 + 1 - RECORD];
    uint64_t dispatch_count;
    uint64_t routine_return;
};
_Static_assert(sizeof(struct compiled_frame) % 16 == 0, "the stack must stay aligned");
#define IN_FRAME(field) offsetof(struct compiled_frame, field)

struct arm_generator {
    struct code_generator generator;
    const struct front_end *front;
    const uint32_t *exit, *lookup, *merged_lookup, *enter_function;
    // By origin, by whether it stores, and by whether ops are merged; NULL until they are needed.
    const uint32_t *misses[ORIGINS][2][2];
    struct code hot;
    uint32_t *executable; // the end of the code that may run
    // Of the block being compiled.
    const struct block *block;
    const uint32_t *block_exit;
    struct code stubs;
};

// With LDR or STR.
static void transfer_saved(struct code *code, uint32_t operation) {
    for (unsigned reg = RECORD; reg <= X30; reg++)
        emit_transfer(code, operation, 8, reg, SP, (reg - RECORD) * sizeof(uint64_t));
}

static void emit_dispatch(struct code *code, const uint32_t *exit) {
    _Static_assert(sizeof(struct dispatch) == 1 << 4, "entries are found by a shift");
    emit_transfer(code, LDR, 8, X0, RECORD, 0);
    emit_transfer(code, LDR, 8, X1, SP, IN_FRAME(dispatch_count));
    emit_operation(code, SUBS, ZR, X0, X1);
    emit_branch(code, IF_NOT_BELOW, exit);
    emit_element(code, X0, DISPATCH, X0, 4);
    emit_transfer(code, LDR, 8, X0, X0, offsetof(struct dispatch, code));
    emit_operation(code, BR, 0, X0, 0);
}

static void emit_exit(struct code *code, const struct front_end *front) {
    emit_constant(code, X0, (uintptr_t)&front->clock);
    emit_transfer(code, STR, 8, CLOCK, X0, 0);
    emit_move(code, X0, RECORD);
    transfer_saved(code, LDR);
    emit_add(code, SP, SP, sizeof(struct compiled_frame));
    emit(code, RET);
}

static void emit_entry(struct code *code, const struct front_end *front, const uint32_t *exit) {
    emit_add(code, SP, SP, -sizeof(struct compiled_frame));
    transfer_saved(code, STR);
    const unsigned arguments[] = {CORE, RECORD, LIMIT, DISPATCH};
    for (unsigned i = 0; i < COUNT_OF(arguments); i++)
        emit_move(code, arguments[i], i);
    emit_transfer(code, STR, 8, COUNT_OF(arguments), SP, IN_FRAME(dispatch_count));
    emit_constant(code, CLOCK, (uintptr_t)&front->clock);
    emit_transfer(code, LDR, 8, CLOCK, CLOCK, 0);
    load_test_registers(code, front);
    // The machines of a sweep move between threads. One that wrote code has cleaned and invalidated
    // its lines, but that drops nothing that another CPU has fetched ahead.
    emit(code, ISB);
    emit_dispatch(code, exit);
}

// Returns a routine that calls a function of the core, with an op in x1. If that `looks_up`, it
// takes the record and the clock, and returns the clock.
static const uint32_t *emit_routine(struct code *code, const struct front_end *front,
                                    uintptr_t function, bool looks_up) {
    const uint32_t *entry = code->next;
    emit_transfer(code, STR, 8, X30, SP, IN_FRAME(routine_return));
    emit_move(code, X0, CORE);
    if (looks_up) {
        emit_move(code, X2, RECORD);
        emit_move(code, X3, CLOCK);
    }
    emit_constant(code, X16, function);
    emit_operation(code, BLR, 0, X16, 0);
    if (looks_up)
        emit_move(code, CLOCK, X0);
    load_why_registers(code, front);
    emit_transfer(code, LDR, 8, X30, SP, IN_FRAME(routine_return));
    emit(code, RET);
    return entry;
}

static void make_executable(struct arm_generator *arm) {
    __builtin___clear_cache((char *)arm->executable, (char *)arm->hot.next);
    arm->executable = arm->hot.next;
}

static entry_function *start(struct code_generator *generator, uint8_t *memory) {
    struct arm_generator *arm = (struct arm_generator *)generator;
    struct code *code = &arm->hot;
    *code = (struct code){(uint32_t *)memory, (uint32_t *)(memory + CODE_BYTES)};
    arm->exit = arm->executable = code->next;
    emit_exit(code, arm->front);
    uintptr_t entry = (uintptr_t)code->next;
    emit_entry(code, arm->front, arm->exit);
    arm->lookup = emit_routine(code, arm->front, (uintptr_t)lookup_op, true);
    arm->merged_lookup = emit_routine(code, arm->front, (uintptr_t)lookup_merged_ops, true);
    arm->enter_function = emit_routine(code, arm->front, (uintptr_t)blocks_enter_function, false);
    memset(arm->misses, 0, sizeof arm->misses);
    make_executable(arm);
    return (entry_function *)entry;
}

// It comes back to the next word of the hot code.
static void emit_stub(struct arm_generator *arm, const struct op *op, const uint32_t *routine) {
    emit_constant(&arm->stubs, X1, (uintptr_t)op);
    emit_branch(&arm->stubs, BL, routine);
    emit_branch(&arm->stubs, B, arm->hot.next);
}

// To the run_counts at that offset in the core.
static void emit_add_runs(struct code *code, size_t offset, struct run_counts counts) {
    uint64_t amounts[sizeof counts / sizeof(uint64_t)];
    memcpy(amounts, &counts, sizeof counts);
    for (size_t i = 0; i < COUNT_OF(amounts); i++)
        if (amounts[i])
            emit_add_to(code, CORE, offset + i * sizeof *amounts, amounts[i]);
}

static void function_mark(struct code_generator *generator, const struct op *op) {
    struct arm_generator *arm = (struct arm_generator *)generator;
    emit_transfer(&arm->hot, LDR, 4, X0, CORE, offsetof(struct core, call_stack.function));
    emit_constant(&arm->hot, X2, op->tally);
    emit_operation(&arm->hot, SUBS, ZR, X0, X2);
    emit_branch(&arm->hot, IF_UNEQUAL, arm->stubs.next);
    emit_stub(arm, op, arm->enter_function);
    emit_add_runs(&arm->hot, offsetof(struct core, call_stack.runs), op_run_counts(op));
}

// The routine that an op's failed test calls. It is written here if it is new.
static const uint32_t *routine_of(struct arm_generator *arm, const struct op *op, bool stores) {
    const uint32_t *lookup = op->next_merged ? arm->merged_lookup : arm->lookup;
    const uint32_t **miss = &arm->misses[op->origin][stores][!!op->next_merged];
    if (!*miss && miss_can_be_compiled(arm->front, side_of(op->origin)))
        *miss = compile_miss(&arm->hot, arm->front->current, op->origin, stores, lookup);
    return *miss ?: lookup;
}

static void emit_test(struct code_generator *generator, const struct op_test *test) {
    struct arm_generator *arm = (struct arm_generator *)generator;
    compile_hit_test(&arm->hot, arm->front, arm->block, test, arm->stubs.next);
    emit_stub(arm, test->op, routine_of(arm, test->op, test->merged.stores));
}

// Writes the routines that they need, and the way out, and leaves room for them.
static void prepare_stubs(struct arm_generator *arm, const struct merged_ops *merged) {
    ptrdiff_t words = 0;
    for (size_t i = 0; i < arm->block->op_count; i++) {
        const struct op *op = &arm->block->ops[i];
        bool tests = op->origin != OP_FUNCTION && merged->ops[i].leads;
        if (tests)
            routine_of(arm, op, merged->ops[i].stores);
        words += tests || op->origin == OP_FUNCTION ? STUB_WORDS : 0;
    }
    arm->block_exit = arm->hot.next;
    emit_branch(&arm->hot, B, arm->exit);
    ptrdiff_t room = arm->hot.end - arm->hot.next;
    arm->stubs = (struct code){arm->hot.next, arm->hot.next + (words < room ? words : room)};
    arm->hot.next = arm->stubs.end;
}

// A mask is of a slot's lowest bits.
static void emit_guards(struct arm_generator *arm, struct block *block, const uint8_t *masks) {
    for (size_t slot = 1; slot < block->record_words; slot++) {
        if (!masks[slot])
            continue;
        unsigned expected = block_low_bits(block)[slot].value & masks[slot];
        emit_transfer(&arm->hot, LDR, 8, X0, RECORD, slot * sizeof(uint64_t));
        emit_field(&arm->hot, X0, X0, 0, number_log2(masks[slot] + 1U));
        if (expected)
            emit_compare(&arm->hot, X0, expected);
        emit_branch(&arm->hot, expected ? IF_UNEQUAL : CBNZ | X0, arm->block_exit);
    }
}

static const uint8_t *begin_block(struct code_generator *generator, struct block *block,
                                  const struct merged_ops *merged) {
    struct arm_generator *arm = (struct arm_generator *)generator;
    struct code *hot = &arm->hot;
    arm->block = block;
    prepare_stubs(arm, merged);
    const uint32_t *entry = hot->next;
    // What lies at the limit is no record, but it can be read.
    emit_add(hot, X0, RECORD, block->record_words * sizeof(uint64_t));
    emit_operation(hot, SUBS, ZR, X0, LIMIT);
    emit_branch(hot, IF_ABOVE, arm->block_exit);
    emit_guards(arm, block, merged->masks);
    emit_add_to(hot, DISPATCH,
                block->number * sizeof(struct dispatch) + offsetof(struct dispatch, runs), 1);
    if (!block->one_thread)
        emit_add_runs(hot, offsetof(struct core, shared_counts), block_run_counts(block));
    return (const uint8_t *)entry;
}

static bool end_block(struct code_generator *generator) {
    struct arm_generator *arm = (struct arm_generator *)generator;
    emit_add(&arm->hot, RECORD, RECORD, arm->block->record_words * sizeof(uint64_t));
    emit_dispatch(&arm->hot, arm->block_exit);
    make_executable(arm);
    return arm->hot.next < arm->hot.end;
}

struct code_generator *generator_new(const struct front_end *front) {
    struct arm_generator *arm = memory_new(1, sizeof *arm);
    arm->generator =
        (struct code_generator){start, begin_block, function_mark, emit_test, end_block};
    arm->front = front;
    return &arm->generator;
}
