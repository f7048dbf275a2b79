// A sink that writes down all that it hears, so that two streams can be compared as text.
#pragma once

#include "sim/stream/expander.h"
#include "trace/file/trace_file.h"

struct transcript {
    struct expander expander;
    const uint64_t *(*expand)(struct stream_sink *, uint32_t, const uint64_t *, const uint64_t *);
    bool references_only; // as "I400,4 L10,8 ", without events, threads or the bounds of steps
    FILE *out;
    char *text;
    size_t size;
};

struct stream_sink *transcript_open(struct transcript *transcript, bool references_only);
// The caller frees the text.
char *transcript_close(struct transcript *transcript);

// Of a trace file, with calls and objects. NULL if it is refused.
char *transcript_of_file(const char *path, bool references_only, struct error *error);
char *transcript_of_format(const char *path, enum trace_format format, bool references_only,
                           struct error *error);
// Saves the stream that `produce` gives.
void save_stream(const char *path, enum trace_format format, void (*produce)(struct stream_sink *));
