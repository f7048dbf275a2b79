// The L1Ds of the machines in a sweep, behind the front end's smaller one: their *filter*.
//
// Under LRU, a cache holds all that a filter holds whose sets divide its own and have no more ways,
// and lines leave a set of the filter in the order of their last use. So the L1Ds need not hear of
// the filter's hits. A line is *pinned* while it is in the filter, and gets its age as it leaves.
//
// The L1Ds and most L2s share one record of each line, so that only a cache that lacks the line has
// work to do.
#pragma once

#include "sim/back/pass.h"

enum {
    MOST_FILTERED = 32,
    FILTERED_REQUESTS = 3, // that a machine may send for each that the filter sent
};

struct filtered_machine {
    const struct machine *machine;
    struct totals *totals;
    struct requests *queue; // each pass fills it anew with what goes below
};

// Whether its L2 is among them. If not, its queue is for its L2.
bool filtered_has_l2(const struct machine *machine);
struct filtered *filtered_new(const struct filtered_machine *machines, size_t count);
void filtered_delete(struct filtered *all);
// Takes what the first levels sent, the filter's clean victims included.
void filtered_pass(struct filtered *all, struct requests requests, bool counting);
// Adds the lines that the level holds in any of the machines.
void filtered_list(const struct filtered *all, enum cache_level level, struct line_list *list);
