// Reads a line of a text trace as its layout says. It is inline, so that a loop that knows its
// layout has no test of it.
#pragma once

#include "trace/file/bytes.h"
#include "trace/file/text_drcachesim.h"
#include "trace/file/text_layout.h"

enum {
    MAX_SIZE = 1 << 20,
    MAX_FETCH = 255,
};

struct reference {
    unsigned fields; // a bit for each that the line has
    enum label label;
    uint64_t address, size, instruction, written_back;
    uint64_t number; // of the core, thread or row
    const uint8_t *label_text, *address_text, *address_end, *size_text;
    const char *fault; // what is wrong with it, though it is well formed; or NULL
};

INLINE bool reference_has(const struct reference *reference, enum text_field field) {
    return reference->fields >> field & 1;
}

// The end of the last whole line in the buffer. The file's last line needs no newline of its own.
uint8_t *whole_lines_end(const struct byte_reader *input);
// Whether the line is empty, a comment, or a note of the tool that made the trace.
bool line_is_skipped(const uint8_t *line, const struct text_layout *layout);
// What is wrong if the number seems to be the start of one such as 1,024 or "16 000"; or NULL.
const char *fault_of_digit_groups(const uint8_t *start, const uint8_t *end, bool is_cell);

// Each of the next functions returns the place after what it has read, or NULL.

INLINE const uint8_t *read_label(const uint8_t *at, const struct text_layout *layout,
                                 struct reference *reference) {
    reference->label_text = at;
    reference->label = layout->labels[*at];
    if (USUALLY(!is_of(at[1], CLASS_ALPHANUMERIC)))
        return reference->label ? at + 1 : NULL;
    if (*at == '0') { // din's labels are numbers
        uint64_t number = 0;
        at = read_any_count(at, 16, &number);
        reference->label = at && number <= 9 ? layout->labels['0' + number] : LABEL_UNKNOWN;
        return reference->label ? at : NULL;
    }
    struct label_word word = read_label_word(at);
    reference->label = word.label;
    return layout->label_words && word.label ? at + word.length : NULL;
}

INLINE const uint8_t *read_write_back(const uint8_t *at, const struct text_layout *layout,
                                      struct reference *reference) {
    if (is_of(*at, CLASS_DIGIT))
        return read_number(at, &reference->written_back);
    reference->fields ^= 1U << FIELD_WRITE_BACK | 1U << FIELD_LABEL;
    at = read_label(at, layout, reference);
    return reference->label <= LABEL_WRITE ? at : NULL;
}

INLINE const uint8_t *skip_colon(const uint8_t *at) {
    return at && *at == ':' ? at + 1 : at;
}

INLINE const uint8_t *read_field(const uint8_t *at, enum text_field field,
                                 const struct text_layout *layout, struct reference *reference) {
    reference->fields |= 1U << field;
    uint64_t number = 0;
    switch (field) {
    case FIELD_LABEL:
        return read_label(at, layout, reference);
    case FIELD_ADDRESS:
        reference->address_text = at;
        return reference->address_end = !layout->decimal ? read_hex(at, &reference->address)
                                        : USUALLY(!layout->binary)
                                            ? read_number(at, &reference->address)
                                            : read_binary(at, &reference->address);
    case FIELD_SIZE:
        reference->size_text = at;
        return read_count(at, layout->hex_sizes ? 16 : 10, &reference->size);
    case FIELD_CORE:
        if (!is_of(*at, CLASS_DIGIT))
            at = (*at | 0x20) == 'p' && is_of(at[1], CLASS_DIGIT) ? at + 1 : skip_core_prefix(at);
        return has_hex_prefix(at) ? NULL : skip_colon(read_count(at, 10, &reference->number));
    case FIELD_INSTRUCTION:
        return skip_colon(read_hex(at, &reference->instruction));
    case FIELD_NUMBER:
        at = read_number(at, &reference->number);
        return at && (at[0] == '.' || at[0] == ')') && at[1] <= ' ' ? at + 1 : skip_colon(at);
    case FIELD_IGNORED:
        at = skip_range(at, '0', '9');
        return layout->delimiter && *at == layout->delimiter ? at
                                                             : skip_cell(at, layout->delimiter);
    case FIELD_WRITE_BACK:
        return read_write_back(at, layout, reference);
    case FIELD_THREAD:
        at = drcachesim_read_thread(at, &number);
        reference->number = number;
        return at;
    case FIELD_UNIT:
        return drcachesim_read_unit(at);
    case FIELD_ORIGIN:
        at = drcachesim_read_origin(at, reference->label == LABEL_FETCH, &number);
        reference->fields |= (reference->label != LABEL_FETCH ? 1U : 0) << FIELD_INSTRUCTION;
        reference->instruction = number;
        return at;
    }
    return NULL;
}

// From the start of the line, or the end of the field before, to the start of field `index`.
INLINE const uint8_t *find_field(const uint8_t *at, const uint8_t *line, unsigned index,
                                 const struct text_layout *layout) {
    uint8_t delimiter = layout->delimiter;
    if (delimiter) {
        if (index && *at != delimiter && *(at = skip_padding(at, delimiter)) != delimiter)
            return NULL;
        at += index != 0;
        if (USUALLY(is_of(*at, CLASS_ALPHANUMERIC)))
            return at;
        if (layout->fields[index] != FIELD_IGNORED)
            return skip_padding(at, delimiter);
        return index || !line_is_skipped(at, layout) ? at : NULL;
    }
    if (index) {
        const uint8_t *next = read_separator(at, index > 1 ? line : NULL);
        if (USUALLY(next))
            return next;
        if (*at == ':' && layout->label_words && is_of(at[-1], CLASS_LETTER) &&
            layout->fields[index - 1] == FIELD_LABEL)
            return skip_blanks(at + 1);
        return at[-1] == ':' ? at : NULL;
    }
    at += *at == ' ';
    if (USUALLY(is_of(*at, CLASS_ALPHANUMERIC)))
        return at;
    if (is_of(*(at = skip_range(at, ' ', ' ')), CLASS_ALPHANUMERIC))
        return at;
    at = skip_empty_cells(at);
    return is_comment(at) ? NULL : layout->is_list ? skip_list_marks(at) : at;
}

// From the end of a list's item to the next one, or to the line's end.
INLINE const uint8_t *find_next_item(const uint8_t *at, struct reference *reference) {
    if (at[0] == ',' && at[1] == ' ' && is_of(at[2], CLASS_DIGIT))
        return at + 2;
    const uint8_t *next = skip_list_marks(at);
    reference->fault = fault_of_digit_groups(reference->address_text, at, false);
    return ends_line(next) ? line_end(next) : next == at ? NULL : skip_and(next);
}

INLINE const char *fault_of(const struct reference *reference) {
    if (reference_has(reference, FIELD_CORE) && reference->number >= STREAM_MAX_THREADS)
        return "the core's number is over the limit of 4095";
    if (reference->size == 0)
        return reference->label >= LABEL_CLEAN ? NULL : "the size is 0";
    if (reference->size > MAX_FETCH && reference->label == LABEL_FETCH)
        return "an instruction is over the limit of 255 bytes";
    if (reference->size > MAX_SIZE)
        return "the size is over the limit of 1M";
    if (reference->address + (reference->size - 1) < reference->address)
        return "it reaches past the end of the address space";
    return NULL;
}

// Turns the addresses as they are written into those of bytes. `word` is 0 if they count bytes.
INLINE void place_reference(struct reference *reference, const struct text_layout *layout,
                            unsigned word) {
    if (USUALLY(!word)) {
        if (layout->aligned && !reference_has(reference, FIELD_SIZE)) {
            reference->address &= ~UINT64_C(3);
            reference->size = 4;
        }
    } else if (__builtin_mul_overflow(reference->address, word, &reference->address) ||
               __builtin_mul_overflow(reference->instruction, word, &reference->instruction) ||
               __builtin_mul_overflow(reference->written_back, word, &reference->written_back)) {
        reference->fault = "with --word, the address is past the end of the address space";
    }
    reference->fault = reference->fault ?: fault_of(reference);
}

// In a list, it ends at the next item, or at the line's end. Otherwise it ends after the last
// field.
INLINE const uint8_t *read_reference(const uint8_t *line, const struct text_layout *layout,
                                     unsigned word, struct reference *reference) {
    *reference = (struct reference){.label = LABEL_READ, .size = 1};
    const uint8_t *at = line;
#pragma GCC unroll 6
    for (unsigned i = 0; i < layout->count; i++) {
        bool is_optional = i + layout->optional >= layout->count;
        if (is_optional && is_line_end(*at))
            break;
        const uint8_t *start = find_field(at, line, i, layout);
        if (is_optional && (!start || (!is_of(*start, CLASS_ALPHANUMERIC) && ends_line(start))))
            break;
        if (!start || !(at = read_field(start, layout->fields[i], layout, reference)))
            return NULL;
    }
    if (!USUALLY(is_line_end(*at))) {
        if (layout->is_list)
            at = find_next_item(at, reference);
        else if (!(layout->ignores_rest && read_separator(at, NULL)) && !ends_line(at))
            return NULL;
    }
    place_reference(reference, layout, word);
    return at;
}
