// The formats of trace files, and what a file says of how it was recorded.
#pragma once

#include "trace/trace.h"

enum trace_format {
    TRACE_FORMAT_UNKNOWN, // when reading: tell it from the content
    TRACE_FORMAT_NATIVE,
    TRACE_FORMAT_LACKEY,
    TRACE_FORMAT_DIN,
    TRACE_FORMAT_XDIN,
    // The rest are only read.
    TRACE_FORMAT_DIN_DECIMAL,
    TRACE_FORMAT_SIZED,
    TRACE_FORMAT_SIZED_DECIMAL,
    TRACE_FORMAT_UNSIZED,
    TRACE_FORMAT_UNSIZED_DECIMAL,
    TRACE_FORMAT_CORES,
    TRACE_FORMAT_CORES_DECIMAL,
    TRACE_FORMAT_NUMBERED,
    TRACE_FORMAT_NUMBERED_DECIMAL,
    TRACE_FORMAT_PINATRACE,
    TRACE_FORMAT_ADDRESS_FIRST,
    TRACE_FORMAT_ADDRESS_FIRST_DECIMAL,
    TRACE_FORMAT_ADDRESSES,
    TRACE_FORMAT_ADDRESSES_HEX,
    TRACE_FORMAT_ADDRESSES_BINARY,
    TRACE_FORMAT_RAMULATOR,
    TRACE_FORMAT_DRCACHESIM,
    TRACE_FORMAT_TABLE,
    TRACE_FORMAT_TABLE_DECIMAL,
    TRACE_FORMAT_TABLE_BINARY,
    TRACE_FORMAT_CHAMPSIM,
    TRACE_FORMAT_COUNT,
};

bool trace_format_parse(const char *name, enum trace_format *format, struct error *error);
const char *trace_format_name(enum trace_format format);
// What a line or record of the format has, in words. NULL for the native format.
const char *trace_format_shape(enum trace_format format);
// A sentence on how a trace was read, or NULL unless `name` is that of a format with a shape. The
// caller frees it.
char *trace_format_notice(const char *name);

static inline bool trace_format_is_written(enum trace_format format) {
    return format <= TRACE_FORMAT_XDIN;
}

static inline bool trace_format_is_text(enum trace_format format) {
    return format >= TRACE_FORMAT_LACKEY && format < TRACE_FORMAT_CHAMPSIM;
}

// How a stream was recorded. A text trace has no command, and has none of the optional events.
struct trace_origin {
    char *const *argv; // ends with NULL; may be empty
    enum engine engine;
    const char *region; // or NULL
    bool calls, objects;
    bool decimal, names_cores; // what a text trace's lines are like
};
