// Traces in files: a stream is saved by a sink, and later given to any other. docs/traces.md
// describes the formats.
#pragma once

#include "trace/trace.h"

#include <stdio.h>

enum trace_format {
    TRACE_FORMAT_UNKNOWN, // when reading: tell it from the content
    TRACE_FORMAT_NATIVE,
    TRACE_FORMAT_LACKEY,
    TRACE_FORMAT_DIN,
    TRACE_FORMAT_XDIN,
    // These give no sizes. They are only read, and only when asked for.
    TRACE_FORMAT_UNSIZED,
    TRACE_FORMAT_RAMULATOR,
    TRACE_FORMAT_ADDRESSES,
    TRACE_FORMAT_COUNT,
};

bool trace_format_parse(const char *name, enum trace_format *format, struct error *error);
const char *trace_format_name(enum trace_format format);
// What a line of a text format has, in words. NULL for the native format.
const char *trace_format_shape(enum trace_format format);
// A sentence on how a trace was read, or NULL unless `name` is a text format's. The caller frees
// it.
char *trace_format_notice(const char *name);

static inline bool trace_format_has_sizes(enum trace_format format) {
    return format < TRACE_FORMAT_UNSIZED;
}

// How a stream was recorded. A text trace has no command, and has none of the optional events.
struct trace_origin {
    char *const *argv; // ends with NULL; may be empty
    enum engine engine;
    const char *region; // or NULL
    bool calls, objects;
};

struct trace_reader;

// "-" is standard input. Compressed files are unpacked on the way.
struct trace_reader *trace_reader_open(const char *path, enum trace_format format,
                                       struct error *error);
void trace_reader_close(struct trace_reader *reader);
enum trace_format trace_reader_format(const struct trace_reader *reader);
// Valid until the reader is closed.
const struct trace_origin *trace_reader_origin(const struct trace_reader *reader);
// Does what trace_program does, once. Calls and objects are passed on if the options ask for them
// and the trace has them. Asking for a region other than the recorded one is a failure.
bool trace_reader_play(struct trace_reader *reader, const struct trace_options *options,
                       struct stream_sink *sink, struct trace_outcome *outcome,
                       struct error *error);
// After playing: a module whose file is no longer the one that was traced, or NULL. Such modules
// are given to the sink under another path, so that their code is not misnamed.
const char *trace_reader_changed_module(const struct trace_reader *reader);

struct trace_writer;

// `name` is for messages, and its ending (.gz, .xz or .zst) chooses a compression.
struct trace_writer *trace_writer_new(FILE *file, const char *name, enum trace_format format,
                                      const struct trace_origin *origin, struct error *error);
struct stream_sink *trace_writer_sink(struct trace_writer *writer);
// Ends the trace, and reports any failure to write since the start. The file stays open.
bool trace_writer_finish(struct trace_writer *writer, const struct trace_outcome *outcome,
                         struct error *error);
void trace_writer_delete(struct trace_writer *writer);
