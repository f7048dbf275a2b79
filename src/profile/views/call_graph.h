// Calls from a site to a function, with everything that was counted during them.
#pragma once

#include "profile/profile.h"

struct call_edge {
    uint32_t site, callee;
    // How often the call ran, or the callee if that is less: too many for a call through a pointer
    // with several targets, and 0 for one that was not simulated.
    uint64_t calls;
    struct counts inclusive;
};

struct call_graph {
    VECTOR(struct call_edge) edges;
};

void call_graph_build(struct call_graph *graph, const struct profile *profile);
void call_graph_free(struct call_graph *graph);
