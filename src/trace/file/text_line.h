// The grammar of one line of a text trace. It is all inline, so that each format's loop is compiled
// for that format alone. The line must be whole: its end stops every loop here, though a few bytes
// past it may be read.
#pragma once

#include "trace/file/bytes.h"
#include "trace/file/trace_format.h"

#include <endian.h>
#include <string.h>

enum {
    MAX_SIZE = 1 << 20,
    MAX_FETCH = 255,
};

// What a line's label asks for.
enum label {
    LABEL_UNKNOWN,
    LABEL_READ,
    LABEL_WRITE,
    LABEL_MODIFY,
    LABEL_FETCH,
    LABEL_CLEAN,
    LABEL_DISCARD,
};

#define EITHER_CASE(letter, value) [letter] = (value), [(letter) - 'a' + 'A'] = (value)

static const struct syntax {
    uint8_t labels[256];
} syntaxes[] = {
    [TRACE_FORMAT_LACKEY] = {{EITHER_CASE('l', LABEL_READ), EITHER_CASE('s', LABEL_WRITE),
                              EITHER_CASE('m', LABEL_MODIFY), EITHER_CASE('i', LABEL_FETCH)}},
    [TRACE_FORMAT_DIN] = {{['0'] = LABEL_READ,
                           ['1'] = LABEL_WRITE,
                           ['2'] = LABEL_FETCH,
                           ['3'] = LABEL_READ,
                           ['4'] = LABEL_CLEAN,
                           ['5'] = LABEL_DISCARD}},
    [TRACE_FORMAT_XDIN] = {{EITHER_CASE('r', LABEL_READ), EITHER_CASE('w', LABEL_WRITE),
                            EITHER_CASE('i', LABEL_FETCH), EITHER_CASE('m', LABEL_READ),
                            EITHER_CASE('c', LABEL_CLEAN), EITHER_CASE('v', LABEL_DISCARD)}},
};

// A digit's value plus one.
static const uint8_t digits[256] = {
    ['0'] = 1,
    ['1'] = 2,
    ['2'] = 3,
    ['3'] = 4,
    ['4'] = 5,
    ['5'] = 6,
    ['6'] = 7,
    ['7'] = 8,
    ['8'] = 9,
    ['9'] = 10,
    EITHER_CASE('a', 11),
    EITHER_CASE('b', 12),
    EITHER_CASE('c', 13),
    EITHER_CASE('d', 14),
    EITHER_CASE('e', 15),
    EITHER_CASE('f', 16),
};

struct reference {
    enum label label;
    uint64_t address, size;
};

#define INLINE static inline __attribute__((always_inline))

INLINE bool is_line_end(uint8_t c) {
    return c == '\n' || c == '\r';
}

// Text pasted from a web page has no-break spaces.
INLINE const uint8_t *skip_blanks(const uint8_t *at) {
    for (;; at++) {
        if (at[0] == 0xc2 && at[1] == 0xa0)
            at++;
        else if (*at != ' ' && *at != '\t')
            return at;
    }
}

INLINE const uint8_t *line_end(const uint8_t *at) {
    while (!is_line_end(*at))
        at++;
    return at;
}

INLINE const uint8_t *next_line(const uint8_t *at) {
    if (*at == '\n')
        return at + 1;
    at = line_end(at);
    return at + 1 + (at[0] == '\r' && at[1] == '\n');
}

static inline bool is_comment(const uint8_t *at) {
    return at[0] == '#' || at[0] == ';' || (at[0] == '/' && at[1] == '/');
}

// Files that were joined together can have a byte-order mark on any line.
static inline const uint8_t *line_content(const uint8_t *at) {
    return skip_blanks(memcmp(at, "\xef\xbb\xbf", 3) == 0 ? at + 3 : at);
}

// Valgrind's own lines start with ==PID==, --PID-- or **PID**, and lackey's superblocks with SB.
static inline bool is_valgrind_line(const uint8_t *at) {
    return ((at[0] == '=' || at[0] == '-' || at[0] == '*') && at[1] == at[0]) ||
           memcmp(at, "SB ", 3) == 0;
}

static inline bool is_skipped(const uint8_t *at) {
    return is_line_end(*at) || is_comment(at) || is_valgrind_line(at);
}

INLINE bool ends_line(const uint8_t *at) {
    at = skip_blanks(at);
    return is_line_end(*at) || is_comment(at);
}

INLINE bool has_hex_prefix(const uint8_t *at) {
    return at[0] == '0' && (at[1] | 0x20) == 'x';
}

// The end of the last whole line in the buffer. The file's last line needs no newline of its own.
static inline uint8_t *whole_lines_end(const struct byte_reader *input) {
    uint8_t *end = input->end;
    if (input->ended) {
        *end = '\n';
        return end;
    }
    if (end[-1] == '\r') // its '\n' may be yet to come
        end--;
    while (end > input->next && !is_line_end(end[-1]))
        end--;
    return end;
}

// Each of the next functions returns the place after what it has read, or NULL.

INLINE const uint8_t *read_hex(const uint8_t *at, uint64_t *value) {
    if (has_hex_prefix(at))
        at += 2;
    const uint8_t *start = at;
    uint64_t sum = 0;
    for (uint64_t digit; (digit = digits[*at]); at++)
        sum = sum * 16 + digit - 1;
    *value = sum;
    for (; at - start > 16; start++)
        if (*start != '0')
            return NULL;
    return at == start ? NULL : at;
}

INLINE const uint8_t *read_decimal(const uint8_t *at, uint64_t *value) {
    if (has_hex_prefix(at))
        return read_hex(at, value);
    const uint8_t *start = at;
    uint64_t sum = 0;
    for (; *at >= '0' && *at <= '9'; at++)
        sum = sum > MAX_SIZE ? sum : sum * 10 + *at - '0';
    *value = sum;
    return at == start ? NULL : at;
}

// Blanks, a comma, or both.
INLINE const uint8_t *read_separator(const uint8_t *at) {
    const uint8_t *after = skip_blanks(at);
    if (*after == ',')
        after = skip_blanks(after + 1);
    return after == at ? NULL : after;
}

INLINE const uint8_t *read_reference(const uint8_t *at, enum trace_format format,
                                     struct reference *reference) {
    at = skip_blanks(at);
    if (format == TRACE_FORMAT_DIN && at[0] == '0' && at[1] > ' ' && at[1] < 0x80) {
        uint64_t label;
        if (!(at = read_hex(at, &label)) || label > 9)
            return NULL;
        reference->label = syntaxes[format].labels['0' + label];
    } else {
        reference->label = syntaxes[format].labels[*at++];
    }
    if (!reference->label || !(at = read_separator(at)) ||
        !(at = read_hex(at, &reference->address)))
        return NULL;
    if (format == TRACE_FORMAT_DIN) {
        reference->address &= ~UINT64_C(3);
        reference->size = 4;
    } else if (!(at = read_separator(at)) ||
               !(at = format == TRACE_FORMAT_XDIN ? read_hex(at, &reference->size)
                                                  : read_decimal(at, &reference->size))) {
        return NULL;
    }
    if (*at == '\n')
        return at;
    if (format != TRACE_FORMAT_LACKEY && read_separator(at)) // Dinero ignores the rest
        return at;
    return ends_line(at) ? at : NULL;
}

static inline bool starts_with_label(const uint8_t *line, enum trace_format format) {
    return syntaxes[format].labels[line[0]] && (read_separator(line + 1) || is_line_end(line[1]));
}

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

// The top bit of each byte, of seven bits, that lies in the range.
INLINE uint64_t bytes_between(uint64_t word, uint8_t low, uint8_t high) {
    return (word + EACH_BYTE(0x80 - low)) & ~(word + EACH_BYTE(0x7f - high));
}

// The value of the first `count` hex digits in a word of text, which has 1 to 8.
INLINE uint64_t word_value(uint64_t word, unsigned count) {
    word = (word & EACH_BYTE(0x0f)) + 9 * (word >> 6 & EACH_BYTE(1));
    word = __builtin_bswap64(word << (64 - 8 * count));
    word = (word | word >> 4) & 0x00ff00ff00ff00ff;
    word = (word | word >> 8) & 0x0000ffff0000ffff;
    return (uint32_t)(word | word >> 16);
}

// Reads a line as programs write it, with the first eight digits in one go, up to its line end.
// Any other line is left to read_reference.
INLINE const uint8_t *read_usual_reference(const uint8_t *at, enum trace_format format,
                                           struct reference *reference) {
    bool lackey = format == TRACE_FORMAT_LACKEY;
    uint8_t label = at[0];
    if (lackey) {
        if (at[0] != ' ' && at[1] != ' ')
            return NULL;
        label ^= *++at ^ ' '; // whichever of the two is not the space
    }
    reference->label = syntaxes[format].labels[label];
    uint64_t word;
    memcpy(&word, at + 2, sizeof word);
    word = le64toh(word);
    uint64_t hex = bytes_between(word, '0', '9') | bytes_between(word | EACH_BYTE(0x20), 'a', 'f');
    uint64_t others = ~hex & EACH_BYTE(0x80);
    if (!reference->label || at[1] != ' ' || word & EACH_BYTE(0x80) || others & 0x80)
        return NULL;
    at += 2;
    if (others) {
        unsigned count = (unsigned)__builtin_ctzll(others) / 8;
        reference->address = word_value(word, count);
        at += count;
    } else {
        const uint8_t *limit = at + 16;
        reference->address = word_value(word, 8);
        for (at += 8; digits[*at] && at < limit; at++)
            reference->address = reference->address * 16 + digits[*at] - 1;
    }
    if (format == TRACE_FORMAT_DIN) {
        reference->address &= ~UINT64_C(3);
        reference->size = 4;
        return is_line_end(*at) || *at == ' ' ? at : NULL;
    }
    unsigned base = lackey ? 10 : 16, first = digits[at[1]] - 1U, second = digits[at[2]] - 1U;
    if (*at != (lackey ? ',' : ' ') || first >= base)
        return NULL;
    reference->size = first;
    at += 2;
    if (second < base) {
        reference->size = first * base + second;
        at++;
    }
    return is_line_end(*at) ? at : NULL;
}

// What is wrong with a well-formed reference, or NULL.
INLINE const char *fault_of(const struct reference *reference) {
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
