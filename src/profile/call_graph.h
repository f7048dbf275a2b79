// Calls from a site to a function, with everything that was counted during them.
#pragma once

#include "profile/profile.h"

struct call_edge {
    uint32_t site, callee;
    uint64_t calls; // 0 if only samples show this call
    struct counts inclusive;
};

struct call_graph {
    VECTOR(struct call_edge) edges;
};

void call_graph_build(struct call_graph *graph, const struct profile *profile);
void call_graph_free(struct call_graph *graph);
