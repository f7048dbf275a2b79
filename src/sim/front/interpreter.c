// The interpreter of records, which hands over to compiled code wherever there is some.
#include "sim/front/interpreter.h"

#include "sim/front/compiler.h"
#include "sim/front/lookup.h"
#include "sim/front/way_predictor.h"

// Returns the new latest age.
INLINE uint64_t run_op(struct core *core, struct op *op, enum origin origin, const uint64_t *record,
                       uint64_t now, bool why) {
    return predicted_hit(core, op_address(op, record), op->size, origin, op->tally, ++now, why,
                         FORM_ANY)
               ? now
               : lookup_op(core, op, record, now);
}

INLINE void run_ops(struct core *core, struct block *block, const uint64_t *record, bool why) {
    uint64_t now = core->front->clock;
    for (struct op *op = block->ops, *end = op + block->op_count; op < end; op++) {
        if (op->origin == ORIGIN_READ)
            now = run_op(core, op, ORIGIN_READ, record, now, why);
        else if (op->origin == ORIGIN_WRITE)
            now = run_op(core, op, ORIGIN_WRITE, record, now, why);
        else if (op->origin == ORIGIN_FETCH)
            now = run_op(core, op, ORIGIN_FETCH, record, now, why);
        else
            blocks_run_function_mark(core, op, 1);
    }
    core->front->clock = now;
}

static void note_successor(struct block *block, uint32_t number) {
    struct successor *place = block->successors;
    while (place < block->successors + BLOCK_SUCCESSORS - 1 && place->count &&
           place->number != number)
        place++;
    struct successor noted = {number & 0xffffff, place->number == number ? place->count : 0};
    if (noted.count < UINT8_MAX)
        noted.count++;
    for (; place > block->successors && place[-1].count < noted.count; place--)
        place[0] = place[-1];
    *place = noted;
}

static void run_block(struct core *core, struct block *block, const uint64_t *record) {
    struct blocks *blocks = core->front->blocks;
    const void *code = compiler_visit(core->front->compiler, block, record);
    struct dispatch *dispatch = &blocks->dispatch.items[block->number];
    dispatch->code = code;
    if (!dispatch->runs++)
        vector_push(&(block->one_thread ? &core->unsettled : &blocks->unsettled)->all,
                    block->number);
    if (!block->one_thread)
        run_counts_add(&core->shared_counts, block_run_counts(block), 1);
    if (core->why)
        run_ops(core, block, record, true);
    else
        run_ops(core, block, record, false);
}

const uint64_t *interpret_records(struct core *core, struct stream_sink *sink,
                                  const uint64_t *words, const uint64_t *end) {
    struct blocks *blocks = core->front->blocks;
    for (bool came_back = false; words < end;) {
        uint64_t number = *(const volatile uint64_t *)words;
        if (number >= blocks->dispatch.count)
            break;
        if (blocks->dispatch.items[number].code != blocks->no_code && !came_back) {
            words = compiler_run(core->front->compiler, core, words, end);
            came_back = true;
            continue;
        }
        came_back = false;
        struct block *block = blocks->by_number.items[number];
        if (!block || block->record_words > end - words)
            break;
        if (block->definition)
            stream_block_expand(block->definition, words, sink, core->thread);
        else
            run_block(core, block, words);
        words += block->record_words;
        uint64_t next = *(const volatile uint64_t *)words;
        if (core->front->compiler && !block->code && words < end && next < blocks->dispatch.count)
            note_successor(block, (uint32_t)next);
    }
    return words;
}
