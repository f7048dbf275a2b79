// The L1D of a machine in a sweep, behind a smaller one: its *filter*.
//
// Under LRU, a cache holds all that a filter holds whose sets divide its own and have no more ways,
// and lines leave a set of the filter in the order of their last use. So the cache need not hear of
// the filter's hits. A line is *pinned* while it is in the filter, and becomes the latest of the
// others as it leaves. What the cache misses and replaces can filter a still larger one.
#pragma once

#include "sim/back/pass.h"

bool can_filter(const struct machine *smaller, const struct machine *larger);
// The pass takes what the filter sent, clean victims included. Fetches pass through.
level_pass *filtered_pass(bool vectors);
