#include "profile/views/call_tree.h"

bool profile_has_calls(const struct profile *profile, unsigned quantity) {
    for (size_t i = 1; i < profile->frames.count; i++)
        if (tally_get(&profile->tallies, profile->frames.items[i].tally, quantity))
            return true;
    return false;
}

static uint32_t child_of(struct call_tree *tree, struct map *children, uint32_t parent,
                         uint32_t function) {
    uint64_t key = (uint64_t)parent << 32 | function;
    if (!map_get(children, key)) {
        map_set(children, key, tree->nodes.count);
        vector_push(&tree->nodes, (struct call_node){.parent = parent, .function = function});
    }
    return (uint32_t)map_get(children, key);
}

static void add_frames(struct call_tree *tree, struct map *children, const struct profile *profile,
                       unsigned quantity) {
    uint32_t *nodes = memory_new(profile->frames.count, sizeof *nodes);
    for (size_t i = 1; i < profile->frames.count; i++) {
        const struct profile_frame *frame = &profile->frames.items[i];
        nodes[i] = child_of(tree, children, nodes[frame->parent],
                            profile->sites.items[frame->site].function);
        tree->nodes.items[nodes[i]].self += tally_get(&profile->tallies, frame->tally, quantity);
    }
    free(nodes);
}

static void add_sites(struct call_tree *tree, struct map *children, const struct profile *profile,
                      unsigned quantity) {
    for (size_t i = 0; i < profile->sites.count; i++) {
        const struct profile_site *site = &profile->sites.items[i];
        uint32_t node = child_of(tree, children, 0, site->function);
        tree->nodes.items[node].self += tally_get(&profile->tallies, site->tally, quantity);
    }
}

void call_tree_build(struct call_tree *tree, const struct profile *profile, unsigned quantity) {
    *tree = (struct call_tree){0};
    vector_reach(&tree->nodes, 0);
    struct map children = {0};
    if (profile_has_calls(profile, quantity))
        add_frames(tree, &children, profile, quantity);
    else
        add_sites(tree, &children, profile, quantity);
    map_free(&children);
    for (uint32_t i = (uint32_t)tree->nodes.count; i-- > 1;) {
        struct call_node *node = &tree->nodes.items[i], *parent = &tree->nodes.items[node->parent];
        node->total += node->self;
        parent->total += node->total;
        node->next_sibling = parent->first_child;
        parent->first_child = i;
    }
}

void call_tree_free(struct call_tree *tree) {
    vector_free(&tree->nodes);
}

// A walk in depth, without recursion, since a program's own may be very deep.
uint64_t *call_tree_inclusive(const struct call_tree *tree, const struct profile *profile) {
    const struct call_node *nodes = tree->nodes.items;
    uint64_t *inclusive = memory_new(profile->functions.count, sizeof *inclusive);
    uint32_t *on_path = memory_new(profile->functions.count, sizeof *on_path);
    for (uint32_t at = nodes[0].first_child; at;) {
        if (on_path[nodes[at].function]++ == 0)
            inclusive[nodes[at].function] += nodes[at].total;
        uint32_t next = nodes[at].first_child;
        for (; at && !next; at = nodes[at].parent) {
            on_path[nodes[at].function]--;
            next = nodes[at].next_sibling;
        }
        at = next;
    }
    free(on_path);
    return inclusive;
}
