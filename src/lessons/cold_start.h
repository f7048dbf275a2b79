// A sink that passes no work until the region is first entered, so that a kernel starts with empty
// caches and TLBs. From then on it passes all, and unlike IGNORE_OUTSIDE at the model's full speed.
#pragma once

#include "sim/stream/stream.h"

struct stream_sink *cold_start_new(struct stream_sink *next);
void cold_start_delete(struct stream_sink *sink);
