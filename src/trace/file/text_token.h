// The numbers, labels and separators that text traces are made of. What programs write is read
// inline, and other spellings by a call. The line must be whole: its end stops every loop here,
// though a few bytes past it may be read.
#pragma once

#include <endian.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define INLINE static inline __attribute__((always_inline))
#define USUALLY(condition) __builtin_expect(!!(condition), 1)

// What a line's label asks for.
enum label {
    LABEL_UNKNOWN,
    LABEL_READ,
    LABEL_WRITE,
    LABEL_MODIFY,
    LABEL_FETCH,
    LABEL_FLUSH,
    LABEL_CLEAN,
    LABEL_DISCARD,
};

enum character_class {
    CLASS_DIGIT = 1,
    CLASS_HEX = 2,
    CLASS_LETTER = 4,
    CLASS_ALPHANUMERIC = CLASS_DIGIT | CLASS_LETTER,
    CLASS_SEPARATOR = 8,
};

extern const uint8_t character_classes[256];

INLINE bool is_of(uint8_t c, enum character_class class) {
    return character_classes[c] & class;
}

INLINE bool is_line_end(uint8_t c) {
    return c == '\n' || c == '\r';
}

static inline bool is_comment(const uint8_t *at) {
    return at[0] == '#' || at[0] == ';' || (at[0] == '/' && at[1] == '/');
}

INLINE bool has_hex_prefix(const uint8_t *at) {
    return at[0] == '0' && (at[1] | 0x20) == 'x';
}

INLINE bool has_binary_prefix(const uint8_t *at) {
    return at[0] == '0' && (at[1] | 0x20) == 'b';
}

// Eight characters are looked at together, as the bytes of a word.
#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

INLINE uint64_t word_at(const uint8_t *at) {
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return le64toh(word);
}

// The top bit of each byte that lies in the range, up to the first byte that is not ASCII.
INLINE uint64_t bytes_between(uint64_t word, uint8_t low, uint8_t high) {
    return (word + EACH_BYTE(0x80 - low)) & ~(word + EACH_BYTE(0x7f - high));
}

// How many bytes in a row, from the first, have their top bit set.
INLINE unsigned leading_bytes(uint64_t marks) {
    uint64_t others = ~marks & EACH_BYTE(0x80);
    return others ? (unsigned)__builtin_ctzll(others) / 8 : 8;
}

INLINE unsigned leading_hex_digits(uint64_t word) {
    return leading_bytes(bytes_between(word, '0', '9') |
                         bytes_between(word | EACH_BYTE(0x20), 'a', 'f'));
}

// The value of the first `count` digits in a word, which has 1 to 8.
INLINE uint64_t digits_value(uint64_t word, unsigned count, uint64_t radix) {
    word = (word & EACH_BYTE(0x0f)) + (radix == 16 ? 9 * (word >> 6 & EACH_BYTE(1)) : 0);
    word <<= 64 - 8 * count;
    word = word * (radix << 8 | 1) >> 8 & 0x00ff00ff00ff00ff;
    word = word * (radix * radix << 16 | 1) >> 16 & 0x0000ffff0000ffff;
    return word * (radix * radix * radix * radix << 32 | 1) >> 32;
}

// Each function from here on that returns a place gives the one after what it has read, or NULL.

const uint8_t *line_end(const uint8_t *at);

INLINE const uint8_t *next_line(const uint8_t *at) {
    if (USUALLY(*at == '\n'))
        return at + 1;
    if (*at != '\r')
        at = line_end(at);
    return at + 1 + (at[0] == '\r' && at[1] == '\n');
}

// Spaces, tabs, the no-break spaces of web pages and the quotes of spreadsheets.
const uint8_t *skip_blanks(const uint8_t *at);
// The same within a cell, which a tab may end.
const uint8_t *skip_padding(const uint8_t *at, uint8_t delimiter);
// Blanks, and the commas of empty cells.
const uint8_t *skip_empty_cells(const uint8_t *at);
// Up to the delimiter that is not between quotes; or with none, up to a separator.
const uint8_t *skip_cell(const uint8_t *at, uint8_t delimiter);
// Whatever parts the items of a list, or a script prints around them.
const uint8_t *skip_list_marks(const uint8_t *at);
// Files that were joined together can have a byte-order mark on any line.
const uint8_t *skip_byte_order_mark(const uint8_t *at);
// Whether at most empty cells and a comment are left.
bool ends_line(const uint8_t *at);

// Blanks, a comma or a semicolon, or both. Given the start of the `line`, it leaves alone a first
// semicolon that looks like the start of a comment.
const uint8_t *read_any_separator(const uint8_t *at, const uint8_t *line);

INLINE const uint8_t *read_separator(const uint8_t *at, const uint8_t *line) {
    if (USUALLY(is_of(at[0], CLASS_SEPARATOR) && is_of(at[1], CLASS_ALPHANUMERIC)))
        return at + 1;
    return read_any_separator(at, line);
}

// Digits of any number, in radix 2, 10 or 16. The value must fit.
const uint8_t *read_digits(const uint8_t *at, unsigned radix, uint64_t *value);

INLINE const uint8_t *read_few_digits(const uint8_t *at, unsigned radix, uint64_t *value) {
    static const uint32_t powers_of_ten[] = {1,      10,      100,      1000,     10000,
                                             100000, 1000000, 10000000, 100000000};
    enum character_class class = radix == 16 ? CLASS_HEX : CLASS_DIGIT;
    uint64_t word = word_at(at);
    unsigned count =
        radix == 16 ? leading_hex_digits(word) : leading_bytes(bytes_between(word, '0', '9'));
    if (!count)
        return NULL;
    *value = digits_value(word, count, radix);
    if (count < 8 || !is_of(at[8], class))
        return at + count;
    word = word_at(at + 8);
    count = radix == 16 ? leading_hex_digits(word) : leading_bytes(bytes_between(word, '0', '9'));
    *value = (radix == 16 ? *value << 4 * count : *value * powers_of_ten[count]) +
             digits_value(word, count, radix);
    if (USUALLY(count < 8 || !is_of(at[16], class)))
        return at + 8 + count;
    uint64_t large = 0;
    at = read_digits(at, radix, &large);
    *value = large;
    return at;
}

INLINE const uint8_t *read_hex(const uint8_t *at, uint64_t *value) {
    return read_few_digits((at[1] | 0x20) == 'x' && at[0] == '0' ? at + 2 : at, 16, value);
}

// Decimal, unless it starts with 0x or 0b.
INLINE const uint8_t *read_number(const uint8_t *at, uint64_t *value) {
    if (has_hex_prefix(at))
        return read_few_digits(at + 2, 16, value);
    if (USUALLY(!has_binary_prefix(at)))
        return read_few_digits(at, 10, value);
    uint64_t binary = 0;
    at = read_digits(at + 2, 2, &binary);
    *value = binary;
    return at;
}

// A size or a count, which is hex after 0x whatever the radix. One too large gives UINT64_MAX.
const uint8_t *read_any_count(const uint8_t *at, unsigned radix, uint64_t *value);

INLINE const uint8_t *read_count(const uint8_t *at, unsigned radix, uint64_t *value) {
    if (USUALLY(is_of(at[0], CLASS_DIGIT))) {
        *value = at[0] - (uint64_t)'0';
        if (USUALLY(!is_of(at[1], CLASS_ALPHANUMERIC)))
            return at + 1;
        *value = *value * radix + at[1] - '0';
        if (is_of(at[1], CLASS_DIGIT) && !is_of(at[2], CLASS_ALPHANUMERIC))
            return at + 2;
    }
    uint64_t count = 0;
    at = read_any_count(at, radix, &count);
    *value = count;
    return at;
}

struct label_word {
    enum label label;
    unsigned length;
};

// A word such as READ or store. The label is unknown if there is none.
struct label_word read_label_word(const uint8_t *at);
// What may stand before a core's number, as in P0, C1 or "cpu 2". There may be nothing.
const uint8_t *skip_core_prefix(const uint8_t *at);
