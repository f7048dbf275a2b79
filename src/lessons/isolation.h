// A sink that gives the model only what a prediction is about. Nothing passes until the region is
// first entered, so that the kernel starts with empty caches and TLBs.
#pragma once

#include "sim/stream/stream.h"

// With `data_only`, only the region's own loads and stores ever pass, less those of the stack, and
// no instruction is fetched. That is slow, and needs the stream's objects.
struct stream_sink *isolation_new(struct stream_sink *next, bool data_only);
void isolation_delete(struct stream_sink *sink);
