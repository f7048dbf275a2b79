// Counts by call stack: a row for each function that runs under each stack.
#pragma once

#include "sim/counts/callbacks.h"
#include "sim/counts/result.h"
#include "sim/counts/runs.h"

struct call_stack {
    struct stack_table *table;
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
// From a site's own tally to that of its function under the present stack.
uint32_t calls_tally(struct call_stack *stack, uint32_t site_tally);
void calls_add_runs(struct call_stack *stack, uint32_t function, struct run_counts counts);
