#include "profile/views/call_graph.h"

// A frame on the way down from the root.
struct visit {
    uint32_t frame, next_child;
    struct counts inclusive;
};

struct walk {
    const struct profile *profile;
    struct call_graph *graph;
    uint32_t *first_child, *next_sibling;
    struct map edges; // by site and callee; an index plus one
    VECTOR(struct visit) path;
};

static void add_counts(struct counts *sum, const struct counts *more) {
    for (unsigned quantity = 0; quantity < QUANTITY_COUNT; quantity++)
        sum->of[quantity] += more->of[quantity];
}

static void charge_edge(struct walk *walk, const struct visit *visit) {
    const struct profile *profile = walk->profile;
    const struct profile_frame *frame = &profile->frames.items[visit->frame];
    const struct profile_frame *caller = &profile->frames.items[frame->parent];
    uint32_t callee = profile->sites.items[frame->site].function;
    uint64_t key = (uint64_t)caller->site << 32 | callee;
    if (!map_get(&walk->edges, key)) {
        vector_push(&walk->graph->edges,
                    (struct call_edge){.site = caller->site, .callee = callee});
        map_set(&walk->edges, key, walk->graph->edges.count);
    }
    struct call_edge *edge = vector_reach(&walk->graph->edges, map_get(&walk->edges, key) - 1);
    add_counts(&edge->inclusive, &visit->inclusive);
}

static void enter(struct walk *walk, uint32_t frame) {
    struct visit *visit = vector_push(
        &walk->path, (struct visit){.frame = frame, .next_child = walk->first_child[frame]});
    tally_add_to(&walk->profile->tallies, walk->profile->frames.items[frame].tally,
                 &visit->inclusive);
}

static void advance(struct walk *walk) {
    struct visit *visit = &walk->path.items[walk->path.count - 1];
    uint32_t child = visit->next_child;
    if (child) {
        visit->next_child = walk->next_sibling[child];
        enter(walk, child);
    } else if (--walk->path.count > 1) { // a child of the root has no caller
        charge_edge(walk, visit);
        add_counts(&visit[-1].inclusive, &visit->inclusive);
    }
}

static uint64_t executions(const struct profile *profile, const struct profile_site *site) {
    return tally_get(&profile->tallies, site->tally, METRIC_INSTRUCTIONS);
}

static void count_calls(struct call_graph *graph, const struct profile *profile) {
    uint64_t *entries = memory_new(profile->functions.count, sizeof *entries);
    vector_each (site, &profile->sites)
        if (site->address == profile_function_of(profile, site)->address)
            entries[site->function] = executions(profile, site);
    vector_each (edge, &graph->edges) {
        edge->calls = executions(profile, &profile->sites.items[edge->site]);
        if (entries[edge->callee] && entries[edge->callee] < edge->calls)
            edge->calls = entries[edge->callee];
    }
    free(entries);
}

void call_graph_build(struct call_graph *graph, const struct profile *profile) {
    *graph = (struct call_graph){0};
    struct walk walk = {.profile = profile,
                        .graph = graph,
                        .first_child = memory_new(profile->frames.count, sizeof(uint32_t)),
                        .next_sibling = memory_new(profile->frames.count, sizeof(uint32_t))};
    for (uint32_t i = (uint32_t)profile->frames.count; i-- > 1;) {
        uint32_t parent = profile->frames.items[i].parent;
        walk.next_sibling[i] = walk.first_child[parent];
        walk.first_child[parent] = i;
    }
    enter(&walk, 0);
    while (walk.path.count)
        advance(&walk);
    count_calls(graph, profile);
    vector_free(&walk.path);
    map_free(&walk.edges);
    free(walk.first_child);
    free(walk.next_sibling);
}

void call_graph_free(struct call_graph *graph) {
    vector_free(&graph->edges);
}
