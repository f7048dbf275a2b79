// why_hinted as machine code, for an op and all that were merged into it.
#pragma once

#include "sim/x86_64/hit.h"

// With the line's slot in ESI, and the scratch of emit_op.
void emit_note(const struct job *job, struct block *block, const struct merged_ops *merged);
