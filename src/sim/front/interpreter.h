// Runs the stream's work on the current core.
#pragma once

#include "sim/front/core.h"

// In steps.c.
void interpret_step(struct core *core, const struct stream_step *step);
// As a stream_sink's `records`. Blocks that ops cannot express go to `sink` as steps.
const uint64_t *interpret_records(struct core *core, struct stream_sink *sink,
                                  const uint64_t *words, const uint64_t *end);
