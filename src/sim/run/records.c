// The interpreter of records, which hands over to compiled code wherever there is some.
#include "sim/run/compiler.h"
#include "sim/run/hit.h"
#include "sim/run/work.h"

static inline bool take_shortcut(struct core *core, const struct op *op, uint64_t address,
                                 uint64_t now, bool why) {
    const struct sim *sim = core->sim;
    if (!sim->shortcuts[op->origin] || op->tally & OP_UNRESOLVED ||
        further_pieces(address, op->size, sim->layout.first_shift[side_of(op->origin)]))
        return false;
    uint32_t slot = sim->shortcuts[op->origin](core, address, op->tally, now);
    if (why && slot)
        why_hinted(core, slot, address, op->size, op->origin, op->tally, now);
    return slot;
}

static inline __attribute__((always_inline)) void run_ops(struct core *core, struct block *block,
                                                          const uint64_t *record, bool why) {
    struct sim *sim = core->sim;
    uint64_t now = sim->clock;
    for (struct op *op = block->ops, *end = op + block->op_count; op < end; op++) {
        uint64_t address = op_address(op, record);
        if (!follow_hint(core, address, op->size, op->origin, op->tally, ++now, why) &&
            !take_shortcut(core, op, address, now, why))
            now = op_run_slowly(core, op, record, now);
    }
    sim->clock = now;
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
    struct blocks *blocks = core->sim->blocks;
    const void *code = compiler_visit(blocks->compiler, block, record);
    struct dispatch *dispatch = &blocks->dispatch.items[block->number];
    dispatch->code = code;
    if (!dispatch->runs++)
        vector_push(&(block->one_thread ? &core->unsettled : &blocks->unsettled)->all,
                    block->number);
    if (core->why)
        run_ops(core, block, record, true);
    else
        run_ops(core, block, record, false);
}

const uint64_t *work_records(struct core *core, const uint64_t *words, const uint64_t *end) {
    struct blocks *blocks = core->sim->blocks;
    const void *no_code = compiler_exit(blocks->compiler);
    for (bool came_back = false; words < end;) {
        uint64_t number = *(const volatile uint64_t *)words;
        struct block *block =
            number < blocks->by_number.count ? blocks->by_number.items[number] : NULL;
        if (!block || block->record_words > end - words)
            break;
        if (blocks->dispatch.items[number].code != no_code && !came_back) {
            words = compiler_run(blocks->compiler, core, words, end);
            came_back = true;
            continue;
        }
        came_back = false;
        if (block->unusual)
            stream_block_expand(block->unusual, words, &core->sim->sink, core->thread);
        else
            run_block(core, block, words);
        words += block->record_words;
        number = *(const volatile uint64_t *)words;
        if (!block->code && words < end && number < blocks->dispatch.count)
            note_successor(block, (uint32_t)number);
    }
    return words;
}
