#include "trace/file/text_title.h"

enum {
    LEAST_WORD = 3,           // letters
    LEAST_ADDRESS_DIGITS = 6, // in a title, a year or a course's number is shorter
    LONGEST_NAME = 16,
};

#define ADDRESS_NAMES " address addr adr adresse addresses vaddr paddr ea "

static bool ends_token(const uint8_t *at) {
    return at && (is_line_end(*at) || *at == '#' || skip_list_marks(at) != at);
}

static bool is_label(const uint8_t *at) {
    struct label_word word = read_label_word(at);
    return (word.length == 1 ? course_labels[*at] : word.label) &&
           (ends_token(at + word.length) || at[word.length] == ':');
}

static const uint8_t *next_token(const uint8_t *at) {
    return skip_list_marks(skip_cell(at, 0));
}

static bool is_number(const uint8_t *at) {
    uint64_t value;
    return ends_token(read_number(at, &value));
}

static bool is_hex_number(const uint8_t *at) {
    uint64_t value;
    return ends_token(read_hex(at, &value));
}

// As in P0, C1 or "cpu 2".
static bool is_core(const uint8_t *at) {
    return skip_core_prefix(at) != at && is_of(*skip_core_prefix(at), CLASS_DIGIT);
}

static bool is_address(const uint8_t *at) {
    uint64_t value;
    const uint8_t *end = read_hex(at, &value);
    return end && !is_of(*end, CLASS_LETTER) &&
           (has_hex_prefix(at) || end - at >= LEAST_ADDRESS_DIGITS);
}

static bool has_word(const uint8_t *at, const uint8_t *end) {
    unsigned letters = 0;
    bool all_hex = true;
    for (; at < end && (letters < LEAST_WORD || all_hex); at++) {
        bool is_letter = is_of(*at, CLASS_LETTER) || *at >= 0x80;
        letters = is_letter ? letters + 1 : 0;
        all_hex = !is_letter || (all_hex && is_of(*at, CLASS_HEX));
    }
    return letters >= LEAST_WORD && !all_hex;
}

// Whether one of the text's words is in the list, which has a space on each side of each.
static bool has_word_of(const uint8_t *at, const uint8_t *end, const char *list) {
    while (at < end) {
        char word[LONGEST_NAME + 3] = " ";
        size_t length = 0;
        for (; at < end && is_of(*at, CLASS_LETTER); at++)
            if (length < LONGEST_NAME)
                word[++length] = (char)(*at | 0x20);
        word[length + 1] = ' ';
        if (length && strstr(list, word))
            return true;
        at += !length;
    }
    return false;
}

// "3 first", "R 100 first", "P0 read A"
static bool starts_like_reference(const uint8_t *first) {
    const uint8_t *core = skip_core_prefix(first), *second = next_token(core);
    if (is_of(*core, CLASS_DIGIT) && is_label(second))
        return true;
    if (!is_of(first[1], CLASS_ALPHANUMERIC) && is_hex_number(second))
        return true;
    if (is_label(first))
        return is_of(*second, CLASS_DIGIT) || is_hex_number(second) ||
               (!is_of(first[1], CLASS_LETTER) && (*first | 0x20) != 'i');
    return is_hex_number(first) && (is_of(first[0], CLASS_DIGIT) || is_of(first[1], CLASS_HEX));
}

bool line_is_prose(const uint8_t *line) {
    const uint8_t *first = skip_list_marks(line);
    bool any_word = has_word_of(first, skip_cell(first, 0), " hw q cs ex "), any_text = false;
    for (const uint8_t *at = first; !is_line_end(*at); at = next_token(at))
        any_word |= !is_label(at) && has_word(at, skip_cell(at, 0));
    for (const uint8_t *at = first; !is_line_end(*at); at++)
        any_text |= is_of(*at, CLASS_ALPHANUMERIC);
    return any_word ? !starts_like_reference(first) : !any_text;
}

bool line_may_be_title(const uint8_t *line) {
    const uint8_t *first = skip_list_marks(line);
    return is_of(*first, CLASS_LETTER) && !is_label(first) && !is_label(next_token(first)) &&
           !line_has_addresses(line);
}

bool line_ends_with_values(const uint8_t *line) {
    unsigned in_a_row = 0;
    for (const uint8_t *at = skip_list_marks(line); !is_line_end(*at); at = next_token(at))
        in_a_row = is_number(at) || is_label(at) || is_core(at) ? in_a_row + 1 : 0;
    return in_a_row > 1;
}

// Any other word may make it a setting, as in "Base address: 0x1000" or "Address bits: 16".
const uint8_t *list_after_caption(const uint8_t *line) {
    const uint8_t *at = skip_list_marks(line), *end;
    for (;; at = skip_list_marks(end)) {
        for (end = at; is_of(*end, CLASS_LETTER);)
            end++;
        if (end == at && *at && strchr(":=()", *at))
            end++;
        else if (!has_word_of(at, end,
                              ADDRESS_NAMES "word byte memory in hex hexadecimal decimal binary "))
            break;
    }
    return is_hex_number(at) && has_word_of(line, at, ADDRESS_NAMES) ? at : NULL;
}

bool line_has_addresses(const uint8_t *line) {
    unsigned numbers_in_a_row = 0;
    for (const uint8_t *at = skip_list_marks(line); !is_line_end(*at); at = next_token(at)) {
        numbers_in_a_row = is_number(at) ? numbers_in_a_row + 1 : 0;
        if (is_address(at) || numbers_in_a_row > 2)
            return true;
    }
    return list_after_caption(line);
}

unsigned radix_named_in(const uint8_t *text, const uint8_t *end) {
    bool hex = has_word_of(text, end, " hex hexadecimal ");
    bool decimal = has_word_of(text, end, " dec decimal ");
    if (hex || decimal)
        return hex == decimal ? 0 : hex ? 16 : 10;
    bool binary = has_word_of(text, end, " bin binary ") &&
                  (skip_cell(text, 0) == end || has_word_of(text, end, ADDRESS_NAMES "in ")) &&
                  !has_word_of(text, end, " search tree heap file ");
    return binary ? 2 : 0;
}

uint8_t header_delimiter(const uint8_t *line) {
    for (const char *delimiter = "\t;,"; *delimiter; delimiter++)
        if (!is_line_end(*skip_cell(line, (uint8_t)*delimiter)))
            return (uint8_t)*delimiter;
    return 0;
}

static const char derived_names[] = " tag set offset hit miss block cache line page binary ";

// The field that a column's name stands for, or FIELD_NUMBER if only its cells can tell.
static enum text_field field_named(const uint8_t *name, const uint8_t *end) {
    static const struct {
        const char *words;
        enum text_field field;
    } names[] = {
        {" pc ip rip eip ", FIELD_INSTRUCTION},
        {ADDRESS_NAMES, FIELD_ADDRESS},
        {" core cpu processor proc thread tid coreid cpuid threadid ", FIELD_CORE},
        {derived_names, FIELD_IGNORED},
        {" size bytes length len width ", FIELD_SIZE},
        {" op operation opcode type kind label rw mode command cmd action accesstype ",
         FIELD_LABEL},
        {" index idx n no nr num number row step seq id time timestamp cycle value data comment "
         "note notes result outcome ",
         FIELD_IGNORED},
    };
    if (has_word_of(name, end, " w write store ") && has_word_of(name, end, " r read load is "))
        return FIELD_LABEL;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (has_word_of(name, end, names[i].words))
            return names[i].field == FIELD_ADDRESS &&
                           has_word_of(name, end, " instruction instr inst ")
                       ? FIELD_INSTRUCTION
                       : names[i].field;
    return FIELD_NUMBER;
}

static const uint8_t *first_cell(const uint8_t *line, uint8_t delimiter) {
    return delimiter ? line : skip_blanks(line);
}

static const uint8_t *next_cell(const uint8_t *at, uint8_t delimiter) {
    at = skip_cell(at, delimiter);
    return is_line_end(*at) ? at : delimiter ? at + 1 : read_separator(at, NULL);
}

// Even where blanks part the names, "Address (hex)" and "Binary address" are one each.
static const uint8_t *name_end(const uint8_t *name, uint8_t delimiter) {
    const uint8_t *end = skip_cell(name, delimiter), *next = skip_blanks(end);
    if (!delimiter && has_word_of(name, end, " binary ") &&
        has_word_of(next, skip_cell(next, 0), ADDRESS_NAMES))
        return skip_cell(next, 0);
    const uint8_t *close = !delimiter && *next == '(' ? skip_cell(next, ')') : end;
    return *close == ')' ? close + 1 : end;
}

static const uint8_t *next_name(const uint8_t *name, uint8_t delimiter) {
    return next_cell(name_end(name, delimiter), delimiter);
}

// What the cells of a column show it to be: labels, cores, or row numbers or nothing, which are
// ignored. Otherwise FIELD_NUMBER.
static enum text_field field_shown(const struct text_rows *rows, unsigned column,
                                   uint8_t delimiter) {
    bool labels = true, cores = true, rising = true, empty = true;
    uint64_t last = 0, number = 0;
    vector_each (row, &rows->lines) {
        const uint8_t *cell = first_cell(row->text, delimiter);
        for (unsigned i = 0; i < column; i++)
            cell = next_cell(cell, delimiter);
        cell = skip_padding(cell, delimiter);
        bool is_first = row == rows->lines.items;
        labels &= !is_first || is_label(cell);
        cores &= is_core(cell) || skip_cell(cell, delimiter) == cell;
        empty &= skip_cell(cell, delimiter) == cell;
        rising &= read_number(cell, &number) && (is_first ? number <= 1 : number == last + 1);
        last = number;
    }
    return labels            ? FIELD_LABEL
           : rising || empty ? FIELD_IGNORED
           : cores           ? FIELD_CORE
                             : FIELD_NUMBER;
}

// Gives each column whose name is unknown its field, and returns the name of one that leaves the
// header in doubt, or NULL. That is one which could hold the labels as numbers, or more addresses;
// or any, if the line may be a sentence.
static const uint8_t *settle_columns(const uint8_t *line, struct text_layout *columns,
                                     const struct text_rows *rows) {
    const uint8_t *unsettled = NULL, *name = first_cell(line, columns->delimiter);
    for (unsigned i = 0; i < columns->count; i++, name = next_name(name, columns->delimiter)) {
        if (columns->fields[i] < FIELD_NUMBER)
            continue;
        enum text_field shown = field_shown(rows, i, columns->delimiter);
        // Under these names, C0 is a byte, T1 a time and P2 a page.
        if (shown == FIELD_CORE && !layout_has(columns, FIELD_CORE) &&
            !has_word_of(name, name_end(name, columns->delimiter),
                         " note notes comment tag value data time step page "))
            columns->fields[i] = FIELD_CORE;
        // The first word of "Block addresses" is no reason to ignore the labels below it.
        bool is_adjective = !i && !columns->delimiter && shown == FIELD_LABEL;
        if (columns->fields[i] != FIELD_NUMBER && !is_adjective)
            continue;
        unsettled = unsettled ?: shown == FIELD_NUMBER ? name : NULL;
        bool has_labels = shown == FIELD_LABEL && !layout_has(columns, FIELD_LABEL);
        columns->fields[i] = has_labels ? FIELD_LABEL : FIELD_IGNORED;
    }
    return columns->delimiter && layout_has(columns, FIELD_LABEL) ? NULL : unsettled;
}

unsigned count_cells(const uint8_t *line, uint8_t delimiter) {
    unsigned count = 1;
    for (; !is_line_end(*(line = skip_cell(line, delimiter))); line++)
        count++;
    return count;
}

bool header_read(const uint8_t *line, const struct text_rows *rows, struct text_layout *columns,
                 unsigned *radix, const uint8_t **unknown) {
    uint8_t delimiter = header_delimiter(line);
    *columns = (struct text_layout){.delimiter = delimiter};
    for (const uint8_t *name = first_cell(line, delimiter); !is_line_end(*name);
         name = next_name(name, delimiter)) {
        const uint8_t *end = name_end(name, delimiter);
        enum text_field field = field_named(name, end);
        if (field < FIELD_NUMBER && layout_has(columns, field)) {
            if (!has_word_of(name, end, derived_names))
                return false;
            field = FIELD_IGNORED;
        }
        if (columns->count == MAX_FIELDS)
            return false;
        columns->fields[columns->count++] = (uint8_t)field;
        if (field == FIELD_ADDRESS)
            *radix = radix_named_in(name, end);
    }
    if (!layout_has(columns, FIELD_ADDRESS) || (*unknown = settle_columns(line, columns, rows)))
        return false;
    for (; columns->fields[columns->count - 1] == FIELD_IGNORED; columns->count--)
        columns->ignores_rest = true;
    return true;
}
