// Many lines can be read in several formats. These are the signs that a format which reads every
// line of a sample may still not be the one that was meant.
#pragma once

#include "trace/file/text_sample.h"

#define FORMAT_BIT(format) (UINT32_C(1) << TRACE_FORMAT_##format)
_Static_assert(TRACE_FORMAT_COUNT <= 32, "a set of formats has a bit for each");

// The line is NULL if there is no doubt.
struct doubt {
    const struct numbered_line *line;
    const char *reason;
    uint32_t rivals; // the formats that may be meant instead
};

// The format must fit the sample.
struct doubt doubt_format(const struct text_sample *sample, enum trace_format format);
// Of a format that does not: a sign that the file is in another one, rather than damaged.
struct doubt doubt_misfit(const struct text_sample *sample, enum trace_format format);
