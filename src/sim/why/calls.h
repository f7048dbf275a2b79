// Counts by call stack. A site gets a further tally for each stack that it runs under.
#pragma once

#include "sim/run/runs.h"

struct call_tree *call_tree_new(struct sim_result *result);
// Gives the rows' counts to their sites too, lists the rows in the result, and frees the tree.
void call_tree_finish(struct sim *sim);

// `parent` is the core that forked this one's process, or NULL.
void calls_start(struct core *core, const struct core *parent);
void calls_end(struct core *core);
// For a call, a return or an exec. The core must be settled.
void calls_event(struct core *core, const struct stream_event *event);

// From a site's own tally to the one for the present stack.
uint32_t calls_tally(struct core *core, uint32_t site_tally);
void calls_add_runs(struct core *core, uint32_t site_tally, struct run_counts counts);
