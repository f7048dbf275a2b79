// run_unhinted as machine code, for a load or store in two lines of one page. Vector code and
// string functions make many.
#pragma once

#include "sim/model/model.h"
#include "sim/x86_64/assembler.h"

// `unsplit` is the origin's shortcut, which gets the accesses that lie in one line after all. The
// routine is called and answers like it, with a size of at most a line in ECX besides.
const uint8_t *split_compile(struct assembler *out, const struct sim *sim, enum origin origin,
                             const uint8_t *unsplit);
