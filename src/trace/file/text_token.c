#include "trace/file/text_token.h"

#include "base/memory.h"

const uint8_t character_classes[256] = {
    ['0' ... '9'] = CLASS_DIGIT | CLASS_HEX,
    ['a' ... 'f'] = CLASS_LETTER | CLASS_HEX,
    ['A' ... 'F'] = CLASS_LETTER | CLASS_HEX,
    ['g' ... 'z'] = CLASS_LETTER,
    ['G' ... 'Z'] = CLASS_LETTER,
    [' '] = CLASS_SEPARATOR,
    ['\t'] = CLASS_SEPARATOR,
    [','] = CLASS_SEPARATOR,
};

const uint8_t *line_end(const uint8_t *at) {
    while (!is_line_end(*(at = skip_range(at, '\r' + 1, UINT8_MAX))))
        at++;
    return at;
}

static bool is_no_break_space(const uint8_t *at) {
    return at[0] == 0xc2 && at[1] == 0xa0;
}

const uint8_t *skip_padding(const uint8_t *at, uint8_t delimiter) {
    for (;; at++) {
        if (is_no_break_space(at))
            at++;
        else if (*at != ' ' && *at != '"' && (*at != '\t' || delimiter == '\t'))
            return at;
    }
}

const uint8_t *skip_blanks(const uint8_t *at) {
    return skip_padding(at, 0);
}

const uint8_t *skip_empty_cells(const uint8_t *at) {
    while (*(at = skip_blanks(at)) == ',')
        at++;
    return at;
}

const uint8_t *skip_cell(const uint8_t *at, uint8_t delimiter) {
    for (bool quoted = false; !is_line_end(*at); at++) {
        if (delimiter ? *at == delimiter && !quoted
                      : *at == ';' || is_of(*at, CLASS_SEPARATOR) || is_no_break_space(at))
            break;
        quoted ^= *at == '"';
    }
    return at;
}

const uint8_t *skip_list_marks(const uint8_t *at) {
    static const bool marks[256] = {[','] = true, [';'] = true, ['['] = true, [']'] = true,
                                    ['{'] = true, ['}'] = true, ['\''] = true};
    while (marks[*(at = skip_blanks(at))] || (at[0] == '.' && is_line_end(at[1])))
        at++;
    return at;
}

const uint8_t *skip_byte_order_mark(const uint8_t *at) {
    return memcmp(at, "\xef\xbb\xbf", 3) == 0 ? at + 3 : at;
}

bool ends_line(const uint8_t *at) {
    at = skip_empty_cells(at);
    return is_line_end(*at) || is_comment(at);
}

const uint8_t *read_any_separator(const uint8_t *at, const uint8_t *line) {
    const uint8_t *mark = skip_range(at, ' ', ' ');
    if (!is_of(*mark, CLASS_ALPHANUMERIC))
        mark = skip_blanks(mark);
    if (*mark != ',' && *mark != ';')
        return mark == at ? NULL : mark;
    const uint8_t *after = skip_blanks(mark + 1);
    bool is_remark = *mark == ';' && line && (mark[-1] <= ' ' || !is_of(*after, CLASS_DIGIT)) &&
                     !memchr(line, ';', (size_t)(mark - line));
    return is_remark ? mark : after;
}

static unsigned digit_value(uint8_t c) {
    return is_of(c, CLASS_HEX) ? (c & 0x0fU) + 9 * (c >> 6U) : 16;
}

const uint8_t *read_digits(const uint8_t *at, unsigned radix, uint64_t *value) {
    const uint8_t *start = at;
    for (*value = 0; digit_value(*at) < radix; at++)
        if (__builtin_mul_overflow(*value, radix, value) ||
            __builtin_add_overflow(*value, digit_value(*at), value))
            return NULL;
    return at == start ? NULL : at;
}

const uint8_t *read_any_count(const uint8_t *at, unsigned radix, uint64_t *value) {
    if (has_hex_prefix(at)) {
        at += 2;
        radix = 16;
    }
    const uint8_t *end = read_digits(at, radix, value);
    if (end || digit_value(*at) >= radix)
        return end;
    while (digit_value(*at) < radix)
        at++;
    *value = UINT64_MAX;
    return at;
}

struct label_word read_label_word(const uint8_t *at) {
    static const struct {
        uint8_t text[16];
        enum label label;
    } words[] = {
        {"read", LABEL_READ},    {"write", LABEL_WRITE},  {"ifetch", LABEL_FETCH},
        {"load", LABEL_READ},    {"store", LABEL_WRITE},  {"fetch", LABEL_FETCH},
        {"rd", LABEL_READ},      {"wr", LABEL_WRITE},     {"ld", LABEL_READ},
        {"st", LABEL_WRITE},     {"lw", LABEL_READ},      {"sw", LABEL_WRITE},
        {"reads", LABEL_READ},   {"writes", LABEL_WRITE}, {"prrd", LABEL_READ},
        {"prwr", LABEL_WRITE},   {"instr", LABEL_FETCH},  {"modify", LABEL_MODIFY},
        {"dflush", LABEL_FLUSH}, {"lb", LABEL_READ},      {"sb", LABEL_WRITE},
        {"lh", LABEL_READ},      {"sh", LABEL_WRITE},     {"lbu", LABEL_READ},
        {"lhu", LABEL_READ},
    };
    static const characters places = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    characters letters = characters_at(at) | 0x20;
    struct label_word word = {.length = leading_lanes(lanes_between(letters, 'a', 'z'))};
    letters &= (characters)(places < (uint8_t)word.length);
    uint8_t text[sizeof letters];
    memcpy(text, &letters, sizeof text);
    for (size_t i = 0; i < COUNT_OF(words) && !word.label; i++)
        if (memcmp(text, words[i].text, sizeof text) == 0)
            word.label = words[i].label;
    return word;
}

const uint8_t *skip_core_prefix(const uint8_t *at) {
    static const char *const prefixes[] = {"p",    "c",    "t",         "cpu",
                                           "core", "proc", "processor", "thread"};
    size_t length = 0;
    while (is_of(at[length], CLASS_LETTER))
        length++;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strlen(prefixes[i]) == length &&
            strncasecmp(prefixes[i], (const char *)at, length) == 0)
            return at + length + (length > 1 && (at[length] == ' ' || at[length] == '_'));
    return at;
}
