// The earlier passes that policy=opt needs. The first one also records the subject in a temporary
// native trace, which stands in for it from then on, so that a program runs only once.
#pragma once

#include "base/vector.h"
#include "driver/subject.h"
#include "sim/cache/future.h"

struct opt_passes {
    VECTOR(struct futures *) futures; // by machine; NULL for one that needs none
    struct future_memory memory;
    FILE *recording;              // NULL if no machine needs a future
    struct trace_outcome outcome; // of the subject itself
};

// `passes` starts as {0}, and must be freed after a failure too.
bool opt_passes_run(struct opt_passes *passes, const struct subject *subject,
                    const struct machine *machines, size_t count, struct error *error);
// Plays the subject once more, or for the first time if there was no need of other passes.
bool opt_passes_play(struct opt_passes *passes, const struct subject *subject,
                     struct stream_sink *sink, struct trace_outcome *outcome, struct error *error);
void opt_passes_free(struct opt_passes *passes);
