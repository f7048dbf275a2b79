// Counts by call stack: a row for each function that runs under each stack.
#pragma once

#include "sim/counts/callbacks.h"
#include "sim/counts/result.h"
#include "sim/counts/runs.h"

#define NO_FUNCTION UINT32_MAX

// All zeroes, but for a table and NO_FUNCTION, is an empty one.
struct call_stack {
    struct stack_table *table;
    uint32_t function;      // that is running; NO_FUNCTION where that must be looked up again
    uint32_t row;           // its index plus one; 0 outside the region
    struct run_counts runs; // that the row has yet to get
    uint32_t frame, depth;
    uint64_t unlisted; // calls inside the frame that got no frame of their own
};

// Without a finder, each site is a function of its own. The frames and rows go into the result.
struct stack_table *stack_table_new(struct sim_result *result, struct function_finder *finder);
void stack_table_delete(struct stack_table *table);

// For a call, a return or an exec.
void calls_event(struct call_stack *stack, const struct stream_event *event);

// A function is named by the index of its first site that was asked about.
uint32_t calls_function(struct stack_table *table, const struct site *site);
// Goes on in `function`, of which this is a site; or with NULL, in no row.
// Returns the row's tally, or NO_TALLY.
uint32_t calls_enter(struct call_stack *stack, const struct site *site);
