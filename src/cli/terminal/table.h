// Text tables that fit TEXT_COLUMNS. Add the columns, then the cells row by row, then print.
#pragma once

#include "base/vector.h"

#include <stdint.h>
#include <stdio.h>

enum column_kind {
    COLUMN_NUMBER, // to the right, never cut
    COLUMN_WORD,   // to the left, never cut
    COLUMN_NAME,   // to the left, and shortened in the middle if the table is too wide
    COLUMN_CODE,   // the same, but cut at its end
};

struct table_column {
    char *title;
    enum column_kind kind;
    size_t width;
};

struct table_note {
    size_t after; // this many cells
    char *text;
};

// All zeroes is an empty table. One whose titles are all "" has no heading.
struct table {
    VECTOR(struct table_column) columns;
    VECTOR(char *) cells;
    VECTOR(struct table_note) notes;
};

void table_column(struct table *table, const char *title, enum column_kind kind);

void table_text(struct table *table, const char *text);
void table_format(struct table *table, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
// As in 1,234,567.
void table_count(struct table *table, uint64_t count);
// As in 12.5%, or "-" if `whole` is 0.
void table_percent(struct table *table, uint64_t part, uint64_t whole);
// A wrapped and indented remark below the row just finished.
void table_note(struct table *table, const char *format, ...) __attribute__((format(printf, 2, 3)));

// Prints the table and frees it.
void table_print(struct table *table, FILE *out);
