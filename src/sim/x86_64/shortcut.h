// The shortcuts of plain/first.h as machine code, for a usual machine and a CPU with AVX2. With the
// geometry folded in and no registers to save, a miss takes two thirds of the instructions.
#pragma once

#include "sim/model/model.h"
#include "sim/x86_64/assembler.h"

bool shortcut_can_be_compiled(const struct sim *sim);
// Returns its entry. It is called with an address in RSI and a tally in EDX, moves the clock on,
// and returns its answer in AL. Any core shows where the sets lie.
const uint8_t *shortcut_compile(struct assembler *out, const struct core *core,
                                enum shortcut_kind kind);
// Jumps to `decline` unless the shortcut is sure to take two lookups of data in RSI's page. It
// keeps RSI and RDX.
void shortcut_emit_pair_test(struct assembler *out, const struct core *core, enum origin origin,
                             const uint8_t *decline);
