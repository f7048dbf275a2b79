// A sink that passes a stream on without the accesses that --ignore names.
#pragma once

#include "sim/stream/stream.h"

enum ignored {
    IGNORE_STACK = 1,
    IGNORE_OUTSIDE = 2, // all work outside the region, which then starts with cold caches
    IGNORE_SIZE = 4,    // of each access, all but its first byte
};

// Unless the stream has objects, and so `knows_stacks`, the stack is what lies from 4G up, as it
// does under Valgrind.
struct stream_filter *stream_filter_new(unsigned ignored, bool knows_stacks,
                                        struct stream_sink *next);
// NULL is fine.
void stream_filter_delete(struct stream_filter *filter);
struct stream_sink *stream_filter_sink(struct stream_filter *filter);
