// The commonest lookup as machine code: a load or a store that misses L1D, in a page whose own
// prediction holds. Those of other machines and other outcomes are left to C.
#pragma once

#include "sim/front/aarch64/code.h"
#include "sim/front/core.h"

bool miss_can_be_compiled(const struct front_end *front, enum side side);

// Returns a routine that is called with an op in x1. With `store`, a load leaves its line as a
// store after it would. It goes to `otherwise` before it has changed anything, or not at all. Any
// core shows where the sets lie.
const uint32_t *compile_miss(struct code *code, const struct core *core, enum origin origin,
                             bool store, const uint32_t *otherwise);
