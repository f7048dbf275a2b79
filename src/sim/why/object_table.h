// Numbers the data objects, so that all blocks from one call, in any process, are one object.
#pragma once

#include "sim/counts/result.h"

struct object_table *object_table_new(struct sim_result *result);
void object_table_delete(struct object_table *table);
// The index in the result's `objects` for a STREAM_OBJECT, which counts as one more block.
uint32_t object_table_add(struct object_table *table, const struct stream_event *event);
// After that, the index of the part of `whole` that the block's chain has, or else `whole`.
uint32_t object_table_add_part(struct object_table *table, uint32_t whole,
                               const struct stream_event *event);
