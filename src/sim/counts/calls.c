#include "sim/counts/calls.h"

enum {
    MAX_DEPTH = 512,
    MAX_FRAMES = 1 << 18,
};

// What a frame was last asked for, which is usually what it is asked for next.
struct frame_memo {
    uint32_t function, row;
    uint32_t child;
};

struct stack_table {
    struct sim_result *result;
    struct function_finder *finder;
    struct map frame_of_call;   // by parent and the call's site
    struct map row_of_function; // by frame and function
    VECTOR(struct frame_memo) memos;
    VECTOR(struct map) function_of_key; // by module
    VECTOR(uint32_t) function_of_site;  // plus one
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
    vector_free(&table->function_of_site);
    vector_free(&table->memos);
    free(table);
}

static bool is_call_of(const struct call_stack *stack, uint32_t frame,
                       const struct stream_site *call) {
    const struct sim_frame *known = &stack->table->result->frames.items[frame];
    return frame && known->parent == stack->frame && known->call.module == call->module &&
           known->call.offset == call->offset;
}

// 0 if there is no room for it.
static uint32_t frame_of(const struct call_stack *stack, const struct stream_site *call) {
    struct stack_table *table = stack->table;
    uint32_t frame = table->memos.items[stack->frame].child;
    if (is_call_of(stack, frame, call))
        return frame;
    uint64_t key = ((uint64_t)stack->frame << 46 ^ (uint64_t)call->module << 34) + call->offset;
    for (; (frame = (uint32_t)map_get(&table->frame_of_call, key)); key += 0x9e3779b97f4a7c15)
        if (is_call_of(stack, frame, call))
            return table->memos.items[stack->frame].child = frame;
    frame = (uint32_t)table->result->frames.count;
    if (stack->depth == MAX_DEPTH || frame == MAX_FRAMES)
        return 0;
    vector_push(&table->result->frames, (struct sim_frame){stack->frame, *call});
    vector_push(&table->memos, (struct frame_memo){0});
    map_set(&table->frame_of_call, key, frame);
    return frame;
}

void calls_event(struct call_stack *stack, const struct stream_event *event) {
    struct sim_result *result = stack->table->result;
    stack->function = NO_FUNCTION;
    if (event->kind == STREAM_EXEC) {
        stack->unlisted = stack->frame = stack->depth = 0;
    } else if (event->kind == STREAM_CALL) {
        uint32_t frame = stack->unlisted ? 0 : frame_of(stack, &event->site);
        result->frames_cut |= !frame;
        stack->frame = frame ? frame : stack->frame;
        stack->depth += !!frame;
        stack->unlisted += !frame;
    } else if (stack->unlisted) {
        stack->unlisted--;
    } else if (stack->depth) {
        stack->frame = result->frames.items[stack->frame].parent;
        stack->depth--;
    }
}

uint32_t calls_function(struct stack_table *table, const struct site *site) {
    const struct sim_result *result = table->result;
    uint32_t index = (uint32_t)(site - result->sites->all.items);
    if (!table->finder)
        return index;
    uint32_t *known = vector_reach(&table->function_of_site, index);
    if (!*known) {
        struct stream_site place = site_place(site);
        uint64_t key = table->finder->function_of(
            table->finder,
            site->module < result->modules.count ? result->modules.items[site->module] : NULL,
            &place);
        struct map *functions = vector_reach(&table->function_of_key, site->module);
        if (!(*known = (uint32_t)map_get(functions, key)))
            map_set(functions, key, *known = index + 1);
    }
    return *known - 1;
}

static uint32_t row_of(const struct call_stack *stack, const struct site *site) {
    struct stack_table *table = stack->table;
    struct sim_result *result = table->result;
    uint64_t key = (uint64_t)stack->frame << 40 | stack->function;
    uint32_t row = (uint32_t)map_get(&table->row_of_function, key);
    if (row)
        return row;
    uint32_t index = (uint32_t)(site - result->sites->all.items);
    uint32_t counts = STACK_COUNTS | (uint32_t)result->stack_rows.count;
    vector_push(&result->stack_rows, (struct sim_stack_row){stack->frame, index, counts});
    vector_push(&result->sites->stack_counts,
                (struct stack_counts){.tally = sites_new_tally(result->sites, index)});
    map_set(&table->row_of_function, key, result->stack_rows.count);
    return (uint32_t)result->stack_rows.count;
}

uint32_t calls_enter(struct call_stack *stack, const struct site *site) {
    struct sites *sites = stack->table->result->sites;
    if (stack->row)
        run_counts_add(&sites->stack_counts.items[stack->row - 1].runs, stack->runs, 1);
    stack->runs = (struct run_counts){0};
    stack->row = 0;
    if (!site)
        return NO_TALLY;
    struct frame_memo *memo = &stack->table->memos.items[stack->frame];
    if (!memo->row || memo->function != stack->function)
        *memo = (struct frame_memo){stack->function, row_of(stack, site), memo->child};
    stack->row = memo->row;
    return sites->stack_counts.items[stack->row - 1].tally;
}
