// The formats of trace files, and what a file says of how it was recorded.
#pragma once

#include "trace/trace.h"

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
