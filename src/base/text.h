// Users' text (symbols, paths, arguments) may hold any bytes. These keep it text wherever it goes.
#pragma once

#include "base/number.h"

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

// Valid UTF-8 with no control characters, C1 and bidirectional ones included: every other byte
// becomes \xNN. The caller frees it.
char *text_printable(const char *text);
// The reverse: each \xNN becomes its byte. The caller frees it.
char *text_raw(const char *printable);

// The terminal columns that printable text takes.
size_t text_width(const char *printable);
// The number of leading bytes that fit in `width` columns.
size_t text_prefix(const char *printable, size_t width);
// Printable text of at most `width` columns, with ".." for what was cut from its middle. The
// caller frees it.
char *text_fit(const char *text, size_t width);

// How many bytes must be added, removed, changed or swapped with a neighbour to turn one text into
// the other; or `most` + 1 if that is more than `most`.
size_t text_distance(const char *one, const char *other, size_t most);

// As in 1,234,567.
struct numeral text_count(uint64_t count);
// A few words, passed as a numeral is.
struct phrase {
    char text[80];
};
// The form of a regular noun that goes with a count, as in "load", "loads" or "misses".
struct phrase text_plural(uint64_t count, const char *noun);
// Both, as in "1 load" or "1,234 loads".
struct phrase text_counted(uint64_t count, const char *noun);
// Three digits and a unit, as in 1.23 ms.
struct numeral text_duration(uint64_t nanoseconds);
// As in 12.5%, or "-" if `whole` is 0.
struct numeral text_percent(uint64_t part, uint64_t whole);

// One field, quoted if need be. A leading =, +, - or @ gets a ' so that no spreadsheet runs it.
void text_write_csv(FILE *out, const char *text);
// For an element's content or a quoted attribute.
void text_write_html(FILE *out, const char *text);
// A string constant with its quotes, in which gnuplot substitutes nothing.
void text_write_gnuplot(FILE *out, const char *text);
