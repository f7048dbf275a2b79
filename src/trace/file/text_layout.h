// What a line of each text format holds. The table is in a header so that a format's loop can be
// compiled for that format alone.
#pragma once

#include "trace/file/text_token.h"
#include "trace/file/trace_format.h"

enum {
    MAX_FIELDS = 32
};

enum text_field {
    FIELD_LABEL, // without one, the access is a load
    FIELD_ADDRESS,
    FIELD_SIZE,        // without one, the access is one byte
    FIELD_CORE,        // a number, maybe after a prefix such as P
    FIELD_INSTRUCTION, // the hex address of the instruction that made the access
    FIELD_NUMBER,      // that means nothing to a cache: a row, a time, instructions skipped
    FIELD_IGNORED,     // a column that holds anything
    FIELD_WRITE_BACK,  // Ramulator's second address, or the label that stands in its place
    // These are drcachesim's.
    FIELD_THREAD, // "12 7: T4711"
    FIELD_UNIT,   // "byte(s) @"
    FIELD_ORIGIN, // "by PC 0x400b2d", or a fetch's disassembly
};

struct text_layout {
    uint8_t fields[MAX_FIELDS];
    uint8_t count, optional; // a line may end before the last so many
    // Under a header row, this parts the cells, which may be empty. With 0, any separator does.
    uint8_t delimiter;
    const uint8_t *labels; // of one character
    bool label_words;
    bool decimal; // addresses are, unless they start with 0x or 0b
    bool binary;  // with `decimal`: they are binary instead
    bool hex_sizes;
    bool aligned; // an access is the four aligned bytes around its address
    bool ignores_rest;
    bool is_list; // a line holds any number of references
};

#define EITHER_CASE(letter, value) [letter] = (value), [(letter) - 'a' + 'A'] = (value)
#define LOAD_STORE                                                                                 \
    EITHER_CASE('l', LABEL_READ), EITHER_CASE('s', LABEL_WRITE), EITHER_CASE('m', LABEL_MODIFY)
#define READ_WRITE EITHER_CASE('r', LABEL_READ), EITHER_CASE('w', LABEL_WRITE)
#define FETCH EITHER_CASE('i', LABEL_FETCH)
#define CONTROLS EITHER_CASE('c', LABEL_CLEAN), EITHER_CASE('v', LABEL_DISCARD)
#define DIGITS                                                                                     \
    ['0'] = LABEL_READ, ['1'] = LABEL_WRITE, ['2'] = LABEL_FETCH, ['3'] = LABEL_READ,              \
    ['4'] = LABEL_CLEAN, ['5'] = LABEL_DISCARD

static const uint8_t lackey_labels[256] = {LOAD_STORE, FETCH};
static const uint8_t din_labels[256] = {DIGITS};
static const uint8_t xdin_labels[256] = {READ_WRITE, FETCH, CONTROLS, EITHER_CASE('m', LABEL_READ)};
static const uint8_t course_labels[256] = {LOAD_STORE, READ_WRITE, FETCH};
static const uint8_t table_labels[256] = {LOAD_STORE, READ_WRITE, FETCH, CONTROLS, DIGITS};

#define FIELDS(...) .fields = {__VA_ARGS__}, .count = sizeof((uint8_t[]){__VA_ARGS__})
#define COURSE .labels = course_labels, .label_words = true
#define BINARY .decimal = true, .binary = true
#define IN_EITHER_RADIX(format, ...)                                                               \
    [format] = {__VA_ARGS__}, [format##_DECIMAL] = {__VA_ARGS__, .decimal = true}

static const struct text_layout text_layouts[] = {
    [TRACE_FORMAT_LACKEY] = {FIELDS(FIELD_LABEL, FIELD_ADDRESS, FIELD_SIZE),
                             .labels = lackey_labels},
    [TRACE_FORMAT_XDIN] = {FIELDS(FIELD_LABEL, FIELD_ADDRESS, FIELD_SIZE), .labels = xdin_labels,
                           .hex_sizes = true, .ignores_rest = true},
    IN_EITHER_RADIX(TRACE_FORMAT_DIN, FIELDS(FIELD_LABEL, FIELD_ADDRESS), .labels = din_labels,
                    .aligned = true, .ignores_rest = true),
    IN_EITHER_RADIX(TRACE_FORMAT_SIZED, FIELDS(FIELD_LABEL, FIELD_ADDRESS, FIELD_SIZE), COURSE,
                    .ignores_rest = true),
    IN_EITHER_RADIX(TRACE_FORMAT_UNSIZED, FIELDS(FIELD_LABEL, FIELD_ADDRESS), COURSE,
                    .ignores_rest = true),
    IN_EITHER_RADIX(TRACE_FORMAT_CORES, FIELDS(FIELD_CORE, FIELD_LABEL, FIELD_ADDRESS), COURSE,
                    .ignores_rest = true),
    IN_EITHER_RADIX(TRACE_FORMAT_NUMBERED, FIELDS(FIELD_NUMBER, FIELD_LABEL, FIELD_ADDRESS), COURSE,
                    .ignores_rest = true),
    IN_EITHER_RADIX(TRACE_FORMAT_ADDRESS_FIRST, FIELDS(FIELD_ADDRESS, FIELD_LABEL), COURSE,
                    .ignores_rest = true),
    IN_EITHER_RADIX(TRACE_FORMAT_TABLE, .labels = table_labels, .label_words = true),
    [TRACE_FORMAT_TABLE_BINARY] = {.labels = table_labels, .label_words = true, BINARY},
    [TRACE_FORMAT_PINATRACE] = {FIELDS(FIELD_INSTRUCTION, FIELD_LABEL, FIELD_ADDRESS, FIELD_SIZE),
                                .optional = 1, COURSE, .ignores_rest = true},
    [TRACE_FORMAT_ADDRESSES] = {FIELDS(FIELD_ADDRESS), COURSE, .decimal = true, .is_list = true},
    [TRACE_FORMAT_ADDRESSES_HEX] = {FIELDS(FIELD_ADDRESS), COURSE, .is_list = true},
    [TRACE_FORMAT_ADDRESSES_BINARY] = {FIELDS(FIELD_ADDRESS), COURSE, BINARY, .is_list = true},
    [TRACE_FORMAT_RAMULATOR] = {FIELDS(FIELD_NUMBER, FIELD_ADDRESS, FIELD_WRITE_BACK),
                                .optional = 1, .labels = course_labels, .decimal = true},
    [TRACE_FORMAT_DRCACHESIM] = {FIELDS(FIELD_THREAD, FIELD_LABEL, FIELD_SIZE, FIELD_UNIT,
                                        FIELD_ADDRESS, FIELD_ORIGIN),
                                 .optional = 1, COURSE, .ignores_rest = true},
};

#undef EITHER_CASE
#undef LOAD_STORE
#undef READ_WRITE
#undef FETCH
#undef CONTROLS
#undef DIGITS
#undef FIELDS
#undef COURSE
#undef BINARY
#undef IN_EITHER_RADIX

static inline bool layout_has(const struct text_layout *layout, enum text_field field) {
    return memchr(layout->fields, (int)field, layout->count);
}

// How a file is to be read.
struct text_reading {
    enum trace_format format;
    struct text_layout layout; // the format's, but with the columns of the header row
    bool has_header;
    uint64_t first_line; // the number of the one that the input has come to
    uint32_t cores;      // as far as the first lines show
    bool decimal;        // all addresses in those lines are written so
};
