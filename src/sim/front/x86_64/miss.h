// The core of look_up_line as machine code, for a common machine. With the geometry folded in and
// no registers to save, a miss takes a third of the instructions.
#pragma once

#include "base/x86_64/encoder.h"
#include "sim/front/core.h"

#define MISS_ADDRESS R8
#define MISS_TALLY RDX

struct miss_routine {
    uint64_t entry;
    // For a caller that passes the op's address and tally too, which spares a read of it; or 0.
    uint64_t entry_with_op;
};

bool miss_can_be_compiled(const struct front_end *front, enum side side);

// The routine is called with an op in RSI whose access lies in one line. With `store`, a load
// leaves its line as a store after it would. It returns the line's slot in RSI, and leaves whatever
// is rare to the routine at `otherwise`. Any core shows where the sets lie.
struct miss_routine compile_miss(struct x86_encoder *code, const struct core *core,
                                 enum origin origin, bool store, uint64_t otherwise);
