// Counts by call stack: a row for each function that runs under each stack.
#pragma once

#include "sim/counts/callbacks.h"
#include "sim/counts/result.h"
#include "sim/counts/runs.h"

#define NO_FUNCTION UINT32_MAX

// What a frame needed last time, which is usually what it needs next.
struct frame_memo {
    uint64_t call_offset; // this and the next two are as in its sim_frame
    uint32_t call_module, parent;
    uint32_t first_callee, next_callee; // the latter is what its parent called after it
    // Its latest two, since most calls into a library go through a stub.
    uint32_t functions[2], rows[2];
};

struct stack_table {
    struct sim_result *result;
    struct function_finder *finder;
    struct map frame_of_call;   // by parent and the call's site
    struct map row_of_function; // by frame and function
    VECTOR(struct frame_memo) memos;
    VECTOR(struct map) function_of_key; // by module
    uint32_t function_count;
};

// All zeroes, but for a table and NO_FUNCTION, is an empty one.
struct call_stack {
    struct stack_table *table;
    uint32_t function;      // that is running; NO_FUNCTION where that must be looked up again
    uint32_t row;           // its index plus one; 0 outside the region
    struct run_counts runs; // that the row has yet to get
    uint32_t frame, depth;
    uint32_t last_callee; // that has returned to the frame, or 0
    uint64_t unlisted;    // calls inside the frame that got no frame of their own
};

// Without a finder, each site is a function of its own. The frames and rows go into the result.
struct stack_table *stack_table_new(struct sim_result *result, struct function_finder *finder);
void stack_table_delete(struct stack_table *table);

// For a call, a return or an exec.
void calls_event(struct call_stack *stack, const struct stream_event *event);
// A number for the function that holds this place.
uint32_t calls_function(struct stack_table *table, const struct stream_site *place);
// The row of the stack's frame and function, in which `place` lies. It is added if it is new.
uint32_t calls_find_row(struct call_stack *stack, const struct stream_site *place);

// The same row if it is known at once, and otherwise 0.
static inline uint32_t calls_recall_row(const struct call_stack *stack) {
    const struct frame_memo *memo = &stack->table->memos.items[stack->frame];
    size_t way = memo->functions[1] == stack->function;
    return memo->functions[way] == stack->function ? memo->rows[way] : 0;
}

// Goes on in that row, or with 0 in none. Returns the row's tally, or NO_TALLY.
static inline uint32_t calls_enter_row(struct call_stack *stack, uint32_t row) {
    struct stack_counts *counts = stack->table->result->sites->stack_counts.items;
    if (stack->row)
        run_counts_add(&counts[stack->row - 1].runs, stack->runs, 1);
    stack->runs = (struct run_counts){0};
    stack->row = row;
    return row ? counts[row - 1].tally : NO_TALLY;
}
