// The lines of a text trace's first buffer, which can be tried in any format.
#pragma once

#include "trace/file/text_line.h"
#include "trace/file/text_title.h"

struct text_sample {
    struct text_rows rows;      // below any titles, without empty lines and comments
    struct numbered_line start; // the line after the titles and the header row
    struct numbered_line end;   // the line after the last whole one
    struct numbered_line title; // the first one; its text is NULL if there is none
    bool has_header;
    bool has_caption;              // such as "Addresses:", which `start` is after
    struct text_layout columns;    // as the header row names them
    const uint8_t *unknown_column; // the name that kept a line from being the header, or NULL
    unsigned radix;                // that a title or the header speaks of, or 0
};

struct text_sample sample_take(const struct byte_reader *input);
void sample_free(struct text_sample *sample);
// The format's layout, with the header's columns if there is one.
struct text_layout sample_layout(const struct text_sample *sample, enum trace_format format);

// Goes through the references that the sample has in one format.
struct sample_cursor {
    const struct text_sample *sample;
    struct text_layout layout;
    const struct numbered_line *line;
    struct reference reference;
    const uint8_t *rest; // of the line
    size_t count;        // of the references so far, this one included
    bool misfit;         // it has stopped at a line that the format cannot read
};

struct sample_cursor sample_start(const struct text_sample *sample, enum trace_format format);
bool sample_next(struct sample_cursor *cursor);

// NOLINTBEGIN(bugprone-macro-parentheses): `cursor` is the name being declared
#define sample_each(cursor, sample, format)                                                        \
    for (struct sample_cursor cursor = sample_start(sample, format); sample_next(&cursor);)
// NOLINTEND(bugprone-macro-parentheses)

// Goes as far as the format can read.
struct sample_cursor sample_try(const struct text_sample *sample, enum trace_format format);
bool sample_fits(const struct text_sample *sample, enum trace_format format);
// Whether the first line is well formed in the format.
bool sample_starts_as(const struct text_sample *sample, enum trace_format format);
