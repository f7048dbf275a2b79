// Steps and records, for the current core.
#pragma once

#include "sim/model/model.h"

void work_step(struct core *core, const struct stream_step *step);
// As a stream_sink's `records`.
const uint64_t *work_records(struct core *core, const uint64_t *words, const uint64_t *end);
