#include "sim/front/compiler.h"

#include "sim/front/generator.h"

#include <sys/mman.h>

enum {
    RUNS_BEFORE_WATCHING = 8,
    RUNS_BEFORE_COMPILING = 48,
};

struct compiler {
    struct front_end *front;
    struct code_generator *generator;
    uint8_t *memory;
    entry_function *entry;
    struct merged_ops merged; // of the block being compiled
};

void compiler_forget_code(struct compiler *compiler) {
    if (!compiler)
        return;
    struct blocks *blocks = compiler->front->blocks;
    compiler->entry = compiler->generator->start(compiler->generator, compiler->memory);
    blocks->no_code = compiler->memory;
    vector_each (block, &blocks->by_number)
        if (*block)
            (*block)->code = (*block)->heat = 0;
    vector_each (dispatch, &blocks->dispatch)
        dispatch->code = blocks->no_code;
}

struct compiler *compiler_new(struct front_end *front) {
    if (front->layout.interprets || (front->why && front->why->geometry.use_shift))
        return NULL;
    struct compiler *compiler = memory_new(1, sizeof *compiler);
    compiler->front = front;
    compiler->generator = generator_new(front);
    compiler->memory = mmap(NULL, CODE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (!compiler->generator || compiler->memory == MAP_FAILED) {
        compiler_delete(compiler);
        return NULL;
    }
    compiler_forget_code(compiler);
    return compiler;
}

void compiler_delete(struct compiler *compiler) {
    if (!compiler)
        return;
    if (compiler->memory != MAP_FAILED)
        munmap(compiler->memory, CODE_BYTES);
    free(compiler->generator);
    free(compiler);
}

// What a block's earlier ops have done.
struct earlier_ops {
    bool clock_used[SIDES]; // the two sides may share an age, if they share no cache
    uint64_t fetched_page;  // by the last fetch, if that still counts as the latest use
};

static struct op_test plan_test(const struct front_end *front, const struct block *block,
                                const struct op *op, struct merged_op merged,
                                struct earlier_ops *earlier) {
    struct hit_test hit = hit_test_of(&front->layout, merged.stores ? ORIGIN_WRITE : op->origin);
    struct op_test test = {op, merged, hit, op->slot ? 0 : op->offset + block->number,
                           .with_page = true};
    test.always_splits = further_pieces(test.address, op->size, hit.line_shift);
    test.ticks = !test.always_splits && (earlier->clock_used[hit.side] || front->machine.unified);
    if (test.always_splits) {
        earlier->fetched_page = NO_LINE;
    } else if (hit.side == SIDE_FETCH && front->layout.merge_fetches) {
        test.with_page = test.address >> hit.page_shift != earlier->fetched_page;
        earlier->fetched_page = test.address >> hit.page_shift;
    }
    earlier->clock_used[!hit.side] &= !test.ticks;
    earlier->clock_used[hit.side] = true;
    return test;
}

static void compile(struct compiler *compiler, struct block *block) {
    struct code_generator *generator = compiler->generator;
    struct earlier_ops earlier = {{true, true}, NO_LINE};
    merge_ops(compiler->front, block, &compiler->merged);
    block->code =
        (uint32_t)(generator->begin_block(generator, block, &compiler->merged) - compiler->memory);
    for (size_t i = 0; i < block->op_count; i++) {
        if (block->ops[i].origin == OP_FUNCTION) {
            generator->function_mark(generator, &block->ops[i]);
        } else if (compiler->merged.ops[i].leads) {
            struct op_test test = plan_test(compiler->front, block, &block->ops[i],
                                            compiler->merged.ops[i], &earlier);
            generator->test(generator, &test);
        }
    }
    compiler->front->compiled_blocks++;
    if (!generator->end_block(generator))
        compiler_forget_code(compiler);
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
    if (block->heat >= RUNS_BEFORE_COMPILING && !block->code)
        compile(compiler, block);
    return compiler->memory + block->code;
}

const uint64_t *compiler_run(const struct compiler *compiler, struct core *core,
                             const uint64_t *words, const uint64_t *limit) {
    const struct blocks *blocks = compiler->front->blocks;
    return compiler->entry(core, words, limit, blocks->dispatch.items, blocks->dispatch.count);
}
