// What libstdc++'s own functions for std::map and std::set take and give. They seldom have debug
// data, and Clang does not even declare them.
#pragma once

#include "symbols/symbols.h"
#include "symbols/types/locals.h"

// `name` is demangled.
bool tree_nodes_are_handled_by(const char *name);
// The parameters of such a function that point to a node.
local_list tree_nodes_taken_by(struct type_reader *reader, const struct function *function);
// The type of a node, if a call to `address` in this image gives one; otherwise NULL.
const struct data_type *tree_node_given_by(struct type_reader *reader, struct image *image,
                                           uint64_t address);
