// Looks at where a thread's data is, and changes nothing.
#pragma once

#include "sim/counts/callbacks.h"
#include "sim/front/core.h"

struct residence residence_find(struct core *core, uint64_t address);
bool residence_all_hit(struct core *core, const struct stream_block *block, const uint64_t *record);
