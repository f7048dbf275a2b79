#include "trace/file/text_refusal.h"

#include "trace/file/text_title.h"

struct quotation text_quote(const uint8_t *line) {
    struct quotation quotation = {0};
    for (size_t i = 0; i < QUOTED_BYTES && !is_line_end(line[i]); i++) {
        bool plain = line[i] >= ' ' && line[i] <= '~';
        quotation.text[i] = (char)(plain ? line[i] : line[i] == '\t' ? ' ' : '?');
    }
    return quotation;
}

bool text_refuse_line(enum trace_format format, const uint8_t *line, const char *fault,
                      struct error *error) {
    if (fault)
        return error_set(error, "in \"%s\", %s", text_quote(line).text, fault);
    if (!line_is_prose(line))
        return error_set(error, "\"%s\" is malformed or cut short: a line of %s has %s",
                         text_quote(line).text, trace_format_name(format),
                         trace_format_shape(format));
    return error_set(error,
                     "\"%s\" is malformed: a line of %s has %s; start a comment with #, and keep "
                     "the program's own output out of the trace",
                     text_quote(line).text, trace_format_name(format), trace_format_shape(format));
}

bool text_refuse_length(const struct byte_reader *input, uint64_t line, struct error *error) {
    return error_set(error,
                     "%s:%llu: the line is over the limit of %d bytes; only --trace-format "
                     "addresses has longer ones",
                     input->name, (unsigned long long)line, MAX_LINE);
}

bool text_refuse_empty(const struct byte_reader *input, struct error *error) {
    return error_set(
        error, "%s holds no references (lackey needs --trace-mem=yes, and # starts a comment)",
        input->name);
}
