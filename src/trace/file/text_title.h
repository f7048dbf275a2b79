// The lines that people and spreadsheets put above a trace: titles, and a header row.
#pragma once

#include "base/vector.h"
#include "trace/file/text_layout.h"

struct numbered_line {
    const uint8_t *text;
    unsigned number;
};

struct text_rows {
    VECTOR(struct numbered_line) lines;
};

// Whether the line has words or only punctuation, and does not start as a reference does.
bool line_is_prose(const uint8_t *line);
// Whether it has an address or a run of numbers, so that it may be a reference after all.
bool line_has_addresses(const uint8_t *line);
// Whether a line that is no prose could still be a title, such as "EE 180".
bool line_may_be_title(const uint8_t *line);
// Whether it ends as a row of values does, such as "Op,R,W".
bool line_ends_with_values(const uint8_t *line);
// The list in a line such as "Addresses: 0, 4, 16", or NULL.
const uint8_t *list_after_caption(const uint8_t *line);
// 16, 10 or 2 if the text up to `end` gives the addresses one radix; otherwise 0.
unsigned radix_named_in(const uint8_t *text, const uint8_t *end);

// What parts the cells of a header row, or 0 for blanks.
uint8_t header_delimiter(const uint8_t *line);
unsigned count_cells(const uint8_t *line, uint8_t delimiter);
// Whether the line names the columns of the rows below it. If so, `columns` gets their fields, and
// `radix` the one that the address's name speaks of, if it does. If only a column's name is in the
// way, `unknown` gets it.
bool header_read(const uint8_t *line, const struct text_rows *rows, struct text_layout *columns,
                 unsigned *radix, const uint8_t **unknown);
