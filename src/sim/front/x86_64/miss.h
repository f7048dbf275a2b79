// look_up_line as machine code, for a bare machine. With the geometry folded in and no registers to
// save, a miss takes half the instructions.
#pragma once

#include "base/x86_64/encoder.h"
#include "sim/front/core.h"

// The routine is called with an op in RSI whose access lies in one line. With `store`, a load
// leaves its line as a store after it would. Whatever is rare, it leaves to the routine at
// `otherwise`, and it ends in the one at `spill` if a packed word is full; that one gets the tally
// in EDX. Returns its entry. Any core shows where the sets lie.
uint64_t compile_miss(struct x86_encoder *code, const struct core *core, enum origin origin,
                      bool store, uint64_t otherwise, uint64_t spill);
