// What is said of a text trace that cannot be read. Each bool function here is false.
#pragma once

#include "trace/file/bytes.h"
#include "trace/file/trace_format.h"

enum {
    MAX_LINE = 1 << 16,
    QUOTED_BYTES = 60,
};

struct quotation {
    char text[QUOTED_BYTES + 1];
};

// The start of a line, with whatever is not plain text replaced.
struct quotation text_quote(const uint8_t *line);
// `fault` is what is wrong with a well-formed line, or NULL. The caller adds the file and line.
bool text_refuse_line(enum trace_format format, const uint8_t *line, const char *fault,
                      struct error *error);
bool text_refuse_length(const struct byte_reader *input, uint64_t line, struct error *error);
bool text_refuse_empty(const struct byte_reader *input, struct error *error);
