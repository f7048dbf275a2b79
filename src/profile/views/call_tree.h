// One quantity along call stacks, by function. Without call stacks, the tree has one level.
#pragma once

#include "profile/profile.h"

// Node 0 is the root, and as a child or sibling it means "none". Parents come first.
struct call_node {
    uint32_t parent, function;
    uint32_t first_child, next_sibling;
    uint64_t self, total;
};

struct call_tree {
    VECTOR(struct call_node) nodes;
};

// Whether the profile has call stacks for this quantity.
bool profile_has_calls(const struct profile *profile, unsigned quantity);

void call_tree_build(struct call_tree *tree, const struct profile *profile, unsigned quantity);
void call_tree_free(struct call_tree *tree);

// For each function, its count with its callees', in which recursion counts once. The caller frees
// the array.
uint64_t *call_tree_inclusive(const struct call_tree *tree, const struct profile *profile);
