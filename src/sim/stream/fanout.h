// A sink that gives one stream to several others, so that many machines share one tracing pass.
#pragma once

#include "sim/stream/stream.h"

struct fanout;

// The sinks stay the caller's. Large batches of records are shared out among up to `threads`
// threads, so the sinks must have no state in common. Each hears the whole stream, in order, from
// one thread at a time, and has heard everything when a call to the fanout returns.
struct fanout *fanout_new(struct stream_sink *const *sinks, size_t count, unsigned threads);
void fanout_delete(struct fanout *fanout);
struct stream_sink *fanout_sink(struct fanout *fanout);
