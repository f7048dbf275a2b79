#include "sim/counts/calls.h"

enum {
    MAX_DEPTH = 512,
    MAX_FRAMES = 1 << 18,
};

struct stack_table *stack_table_new(struct sim_result *result, struct function_finder *finder) {
    struct stack_table *table = memory_new(1, sizeof *table);
    *table = (struct stack_table){result, .finder = finder};
    vector_push(&result->frames, (struct sim_frame){0});
    vector_push(&table->memos, (struct frame_memo){0});
    return table;
}

void stack_table_delete(struct stack_table *table) {
    map_free(&table->frame_of_call);
    map_free(&table->row_of_function);
    vector_each (map, &table->function_of_key)
        map_free(map);
    vector_free(&table->function_of_key);
    vector_free(&table->memos);
    free(table);
}

static bool is_call_of(const struct call_stack *stack, uint32_t frame,
                       const struct stream_site *call) {
    const struct frame_memo *known = &stack->table->memos.items[frame];
    return known->call_offset == call->offset && known->call_module == call->module &&
           known->parent == stack->frame && frame;
}

// 0 if there is no room for it.
static uint32_t frame_of(const struct call_stack *stack, const struct stream_site *call) {
    struct stack_table *table = stack->table;
    uint64_t key = ((uint64_t)stack->frame << 46 ^ (uint64_t)call->module << 34) + call->offset;
    uint32_t frame;
    for (; (frame = (uint32_t)map_get(&table->frame_of_call, key)); key += 0x9e3779b97f4a7c15)
        if (is_call_of(stack, frame, call))
            return frame;
    frame = (uint32_t)table->result->frames.count;
    if (stack->depth == MAX_DEPTH || frame == MAX_FRAMES)
        return 0;
    vector_push(&table->result->frames, (struct sim_frame){stack->frame, *call});
    vector_push(&table->memos,
                (struct frame_memo){call->offset, call->module, .parent = stack->frame});
    map_set(&table->frame_of_call, key, frame);
    return frame;
}

static uint32_t *likely_callee(const struct call_stack *stack) {
    struct frame_memo *memos = stack->table->memos.items;
    return stack->last_callee ? &memos[stack->last_callee].next_callee
                              : &memos[stack->frame].first_callee;
}

static void call(struct call_stack *stack, const struct stream_site *site) {
    uint32_t frame = stack->unlisted ? 0 : *likely_callee(stack);
    if (!stack->unlisted && !is_call_of(stack, frame, site)) {
        frame = frame_of(stack, site);
        *likely_callee(stack) = frame;
    }
    if (!frame) {
        stack->table->result->frames_cut = true;
        stack->unlisted++;
        return;
    }
    stack->frame = frame;
    stack->depth++;
    stack->last_callee = 0;
}

void calls_event(struct call_stack *stack, const struct stream_event *event) {
    stack->function = NO_FUNCTION;
    if (event->kind == STREAM_EXEC) {
        stack->unlisted = stack->frame = stack->depth = stack->last_callee = 0;
    } else if (event->kind == STREAM_CALL) {
        call(stack, &event->site);
    } else if (stack->unlisted) {
        stack->unlisted--;
    } else if (stack->depth) {
        stack->last_callee = stack->frame;
        stack->frame = stack->table->memos.items[stack->frame].parent;
        stack->depth--;
    }
}

uint32_t calls_function(struct stack_table *table, const struct stream_site *place) {
    const struct sim_result *result = table->result;
    const char *path =
        place->module < result->modules.count ? result->modules.items[place->module] : NULL;
    uint64_t key =
        table->finder ? table->finder->function_of(table->finder, path, place) : place->offset;
    struct map *functions = vector_reach(&table->function_of_key, place->module);
    uint32_t function = (uint32_t)map_get(functions, key);
    if (!function)
        map_set(functions, key, function = ++table->function_count);
    return function;
}

uint32_t calls_find_row(struct call_stack *stack, const struct stream_site *place) {
    struct stack_table *table = stack->table;
    struct sim_result *result = table->result;
    uint64_t key = (uint64_t)stack->frame << 40 | stack->function;
    uint32_t row = (uint32_t)map_get(&table->row_of_function, key);
    if (!row) {
        const struct site *site = sites_find(result->sites, place);
        uint32_t index = (uint32_t)(site - result->sites->all.items);
        uint32_t counts = STACK_COUNTS | (uint32_t)result->stack_rows.count;
        vector_push(&result->stack_rows, (struct sim_stack_row){stack->frame, index, counts});
        vector_push(&result->sites->stack_counts,
                    (struct stack_counts){.tally = sites_new_tally(result->sites, index)});
        map_set(&table->row_of_function, key, row = (uint32_t)result->stack_rows.count);
    }
    struct frame_memo *memo = &table->memos.items[stack->frame];
    memo->functions[1] = memo->functions[0];
    memo->rows[1] = memo->rows[0];
    memo->functions[0] = stack->function;
    return memo->rows[0] = row;
}
