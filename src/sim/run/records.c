// The interpreter of records, which hands over to compiled code wherever there is some.
#include "sim/run/compiler.h"
#include "sim/run/hit.h"
#include "sim/run/work.h"

static inline __attribute__((always_inline)) void run_ops(struct core *core, struct block *block,
                                                          const uint64_t *record, bool why) {
    struct sim *sim = core->sim;
    uint64_t now = sim->clock;
    for (struct op *op = block->ops, *end = op + block->op_count; op < end; op++) {
        if (follow_hint(core, op_address(op, record), op->size, op->origin, op->tally, ++now, why))
            continue;
        sim->clock = now;
        (sim->layout.plain ? sim->path->run_op : op_run_slowly)(core, op, record);
        now = sim->clock;
    }
    sim->clock = now;
}

static void run_block(struct core *core, struct block *block, const uint64_t *record) {
    struct blocks *blocks = core->sim->blocks;
    const void *code = compiler_visit(blocks->compiler, block);
    struct dispatch *dispatch = &blocks->dispatch.items[block->number];
    dispatch->code = code;
    if (!dispatch->runs++)
        vector_push(&blocks->unsettled, block->number);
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
        if (blocks->dispatch.items[number].code != no_code && !came_back &&
            end - words > STREAM_MAX_RECORD_WORDS) {
            words = compiler_run(blocks->compiler, core, words, end - STREAM_MAX_RECORD_WORDS);
            came_back = true;
            continue;
        }
        came_back = false;
        if (block->unusual)
            stream_block_expand(block->unusual, words, &core->sim->sink, core->thread);
        else
            run_block(core, block, words);
        words += block->record_words;
    }
    return words;
}
