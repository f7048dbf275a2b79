#include "trace/file/text_doubt.h"

#include "base/number.h"
#include "trace/file/text_radix.h"

enum {
    LARGEST_USUAL_SIZE = 64,
    LEAST_LONG_ADDRESS = 10000, // a smaller number may as well be a size or a count
    LEAST_LONE_ADDRESS = 1000,  // for one line to be din rather than a short list
    FEW_CORES = 8,              // an exercise may leave some of so many idle
    MANY_ROWS = 64,             // more than an exercise has cores
    MANY_COLUMNS = 6,           // more than a trace's line has numbers
    MOST_GROUPS = 3,            // of three digits, after a number's first digits
};

#define NO_DOUBT ((struct doubt){0})
#define MAY_NUMBER_ROWS                                                                            \
    "the first column may number the rows; if so, name the columns in a first line, such as 'n "   \
    "address'"
#define LISTS (FORMAT_BIT(ADDRESSES) | FORMAT_BIT(ADDRESSES_HEX))

static const struct numbered_line *first_row(const struct text_sample *sample) {
    return sample->rows.lines.items;
}

// The numbers that a line starts with, read as a list.
struct leading_numbers {
    uint64_t values[3];
    bool has_prefix[3]; // 0x, 0b or a zero that pads it
    bool has_comma;
    unsigned count;
    bool has_more; // than numbers
};

static struct leading_numbers read_numbers(const uint8_t *line, bool hex) {
    struct leading_numbers numbers = {0};
    uint64_t value;
    const uint8_t *at = skip_list_marks(line);
    for (const uint8_t *end; at && (end = hex ? read_hex(at, &value) : read_number(at, &value));
         numbers.count++) {
        if (numbers.count < COUNT_OF(numbers.values)) {
            numbers.values[numbers.count] = value;
            numbers.has_prefix[numbers.count] = at[0] == '0' && end > at + 1;
        }
        numbers.has_comma |= *skip_blanks(end) == ',' || *skip_blanks(end) == ';';
        at = read_separator(end, numbers.count ? line : NULL);
        at = at ? skip_and(at) : NULL;
    }
    numbers.has_more = at && !ends_line(at);
    return numbers;
}

static bool rows_count_up(const struct text_sample *sample) {
    uint64_t next = read_numbers(first_row(sample)->text, false).values[0];
    vector_each (line, &sample->rows.lines)
        if (read_numbers(line->text, false).values[0] != next++)
            return false;
    return sample->rows.lines.count > 2;
}

// din ignores what follows the address, which in real traces is a size, data or a comment.
static struct doubt doubt_din_is_list(const struct text_sample *sample) {
    bool alone = sample->rows.lines.count == 1;
    struct leading_numbers first = read_numbers(first_row(sample)->text, true);
    bool is_list = sample_fits(sample, TRACE_FORMAT_ADDRESSES);
    if (!is_list && !(first.has_comma && first.count + (alone && first.has_more) > 3))
        return NO_DOUBT;
    vector_each (line, &sample->rows.lines) {
        struct leading_numbers numbers = read_numbers(line->text, false);
        if ((!alone || numbers.count <= 3) && numbers.has_prefix[1] && !numbers.has_prefix[0] &&
            !(alone && numbers.has_prefix[2]))
            break; // a list would write both alike
        uint64_t third = numbers.values[2];
        bool is_size = third <= LARGEST_USUAL_SIZE &&
                       (!(alone || numbers.has_comma) || number_is_power_of_two(third));
        bool is_stored = !alone && !numbers.has_comma && numbers.values[0] == 1;
        bool is_short = alone && numbers.values[1] < LEAST_LONE_ADDRESS;
        if (numbers.count > 3 || (numbers.count == 3 && !is_size && !is_stored) ||
            (is_short && (numbers.count == 3 || numbers.has_comma)))
            return (struct doubt){
                line,
                is_list ? "it may be a list of addresses"
                        : "it may be a list of addresses, though not all of it is decimal numbers",
                LISTS};
    }
    return NO_DOUBT;
}

// Ramulator's addresses are decimal, and mostly those of 64-byte lines. Hex addresses that have
// only the digits 0 to 9 are few, or round.
struct ramulator_signs {
    const struct numbered_line *not_round, *with_third;
    bool all_lines, all_plain, all_long, several, rare_label, writes_back;
    uint64_t most_skipped;
};

static struct ramulator_signs find_ramulator_signs(const struct text_sample *sample) {
    struct ramulator_signs signs = {.all_lines = true, .all_plain = true, .all_long = true};
    uint64_t first = read_numbers(first_row(sample)->text, false).values[1];
    vector_each (line, &sample->rows.lines) {
        struct leading_numbers numbers = read_numbers(line->text, false);
        uint64_t skipped = numbers.values[0], address = numbers.values[1];
        bool writes_back = numbers.values[2] >= LEAST_LONG_ADDRESS && !numbers.has_prefix[1] &&
                           !numbers.has_prefix[2];
        if (!signs.with_third && (numbers.has_more || writes_back))
            signs.with_third = line;
        if (!signs.not_round && address >= LEAST_LONG_ADDRESS && address % 10)
            signs.not_round = line;
        signs.writes_back |= writes_back;
        signs.all_plain &= !numbers.has_prefix[1];
        signs.all_lines &= address % 64 == 0 && (!writes_back || numbers.values[2] % 64 == 0);
        signs.all_long &= address >= LEAST_LONG_ADDRESS && skipped < address / 8 &&
                          (numbers.count < 3 || numbers.values[2] >= LEAST_LONG_ADDRESS);
        signs.several |= address != first;
        signs.rare_label |= skipped > 2 && address; // "4 0" ends many din files
        signs.most_skipped = skipped > signs.most_skipped ? skipped : signs.most_skipped;
    }
    signs.all_lines &= signs.several; // one may be so by chance
    return signs;
}

static struct doubt doubt_din_is_decimal(const struct text_sample *sample) {
    if (!sample_fits(sample, TRACE_FORMAT_RAMULATOR))
        return NO_DOUBT;
    struct ramulator_signs signs = find_ramulator_signs(sample);
    if (signs.with_third)
        return (struct doubt){signs.with_third, "it looks like a line of Ramulator's CPU trace",
                              FORMAT_BIT(RAMULATOR)};
    if (signs.all_plain && (radix_judge(sample, TRACE_FORMAT_DIN).verdict == RADIX_DECIMAL ||
                            (signs.not_round && (signs.all_lines || signs.rare_label))))
        return (struct doubt){signs.not_round ?: first_row(sample),
                              "no address has a digit from a to f, so they may be decimal",
                              FORMAT_BIT(DIN_DECIMAL) | FORMAT_BIT(RAMULATOR)};
    return NO_DOUBT;
}

// Its counts must be more than din's labels could be, or its write-backs those of whole lines.
static struct doubt doubt_ramulator(const struct text_sample *sample) {
    struct ramulator_signs signs = find_ramulator_signs(sample);
    bool is_sure = signs.all_long && signs.several && !rows_count_up(sample) &&
                   (signs.all_lines && signs.not_round ? signs.writes_back || signs.most_skipped > 5
                                                       : signs.most_skipped > 9 && signs.all_plain);
    return is_sure ? NO_DOUBT
                   : (struct doubt){first_row(sample), MAY_NUMBER_ROWS, FORMAT_BIT(ADDRESSES)};
}

// As in "CORE LABEL ADDRESS", or "LABEL SIZE ADDRESS".
static bool has_address_third(const struct text_sample *sample) {
    vector_each (line, &sample->rows.lines) {
        struct leading_numbers numbers = read_numbers(line->text, true);
        if (numbers.values[1] > 8 || numbers.values[2] < 0x1000)
            return false;
    }
    return true;
}

// As in "CORE ADDRESS LABEL": each line ends with a label, which is not always the first field's.
static bool has_label_third(const struct text_sample *sample) {
    bool differs = false;
    sample_each (cursor, sample, TRACE_FORMAT_DIN) {
        struct reference third;
        const uint8_t *at = read_separator(cursor.rest, NULL);
        if (!at || !(at = read_label(at, &text_layouts[TRACE_FORMAT_UNSIZED], &third)) ||
            !ends_line(at) || third.label > LABEL_WRITE)
            return false;
        differs |= third.label != cursor.reference.label;
    }
    return differs;
}

// din's six labels, or the first few, are a likely din file in their order, unless they have a
// title.
static struct doubt doubt_row_numbers(const struct text_sample *sample) {
    uint64_t first = read_numbers(first_row(sample)->text, true).values[0];
    if (!rows_count_up(sample) || first > 1 ||
        (!first && sample->rows.lines.count <= 6 && !sample->title.text))
        return NO_DOUBT;
    return (struct doubt){first_row(sample), MAY_NUMBER_ROWS, 0};
}

static struct doubt doubt_din(const struct text_sample *sample) {
    if (has_address_third(sample))
        return (struct doubt){first_row(sample),
                              "the addresses seem to be in the third column; if so, name the "
                              "columns in a first line, such as 'core op address'",
                              0};
    struct doubt doubt = doubt_row_numbers(sample);
    doubt = doubt.line ? doubt : doubt_din_is_decimal(sample);
    if (!doubt.line && has_label_third(sample))
        return (struct doubt){first_row(sample),
                              "the labels seem to be in the third column; if so, name the "
                              "columns in a first line, such as 'core address op'",
                              0};
    return doubt.line ? doubt : doubt_din_is_list(sample);
}

// A list has one address on each line, or all on one, or many on each. Rows of a few numbers are
// more likely columns.
static struct doubt doubt_list(const struct text_sample *sample) {
    struct leading_numbers first = read_numbers(first_row(sample)->text, true);
    const struct numbered_line *with_several = NULL;
    bool even = true;
    vector_each (line, &sample->rows.lines) {
        unsigned count = read_numbers(line->text, true).count;
        with_several = with_several ?: count > 1 ? line : NULL;
        even &= count == first.count;
    }
    bool is_sure =
        first.count > 3 && (!even || first.count >= MANY_COLUMNS) && !rows_count_up(sample);
    if (sample->rows.lines.count == 1)
        is_sure = first.count > 3 || sample->has_caption ||
                  (!sample_fits(sample, TRACE_FORMAT_DIN) &&
                   (first.values[0] > 0xff || first.values[1] <= 0xffff));
    if (!with_several || is_sure)
        return NO_DOUBT;
    return (struct doubt){with_several,
                          "its numbers may not all be addresses; if they are columns, name them in "
                          "a first line, such as 'n address'",
                          FORMAT_BIT(RAMULATOR)};
}

// Courses put a count of instructions, or the data, where lackey and xdin have the size. Such a
// number shows itself where it is spelled otherwise than those formats spell a size.
static bool may_be_no_size(const struct reference *reference, enum trace_format format) {
    bool is_odd = !number_is_power_of_two(reference->size);
    if (format == TRACE_FORMAT_XDIN)
        return is_odd && has_hex_prefix(reference->address_text) &&
               !has_hex_prefix(reference->size_text);
    if (format != TRACE_FORMAT_LACKEY)
        return is_odd;
    uint8_t mark = *skip_blanks(reference->address_end);
    if ((mark == ',' || mark == ';') && *skip_blanks(reference->label_text + 1) != mark)
        return false;
    return is_odd || (*reference->label_text >= 'a' && reference->address % reference->size);
}

// As in "R 0x10, 0x20": the size is set off as a list's item is, or spelled as the address is.
static bool may_be_second_address(const struct sample_cursor *cursor, enum trace_format format) {
    const struct reference *reference = &cursor->reference;
    const uint8_t *size = reference->size_text, *label = reference->label_text;
    struct leading_numbers numbers = read_numbers(reference->address_text, true);
    bool has_more = numbers.count > 2, is_hex = has_hex_prefix(size), is_wide = reference->size > 8;
    if (*reference->address_end == ',' &&
        !memchr(label, ',', (size_t)(reference->address_text - label)))
        return (has_more && *cursor->rest == ',') ||
               (is_wide && (is_hex || (size[-1] == ' ' && format != TRACE_FORMAT_LACKEY)));
    return is_wide && cursor->rest - size == reference->address_end - reference->address_text &&
           is_hex + has_more + (reference->size > LARGEST_USUAL_SIZE) > 1;
}

// The first line with a size of two digits, if all sizes are powers of two in this radix. 16, 32
// and 64 are the sizes of vectors, but xdin would read them as 22, 50 and 100.
static const struct numbered_line *find_size_in(const struct text_sample *sample,
                                                enum trace_format format, unsigned radix) {
    const struct numbered_line *line = NULL;
    sample_each (cursor, sample, format) {
        uint64_t size;
        const uint8_t *at = cursor.reference.size_text;
        if (!at || !(at = read_digits(at, radix, &size)) || is_of(*at, CLASS_ALPHANUMERIC) ||
            !number_is_power_of_two(size))
            return NULL;
        line = line ?: size > 8 ? cursor.line : NULL;
    }
    return line;
}

static struct doubt doubt_sizes(const struct text_sample *sample, enum trace_format format) {
    struct doubt doubt = {0};
    sample_each (cursor, sample, format) {
        uint8_t label = *cursor.reference.label_text | 0x20;
        if (label != 'l' && label != 's' && label != 'r' && label != 'w')
            return NO_DOUBT;
        if (!doubt.line && may_be_second_address(&cursor, format))
            doubt = (struct doubt){
                cursor.line, "it may have several addresses; if so, write one access on each line",
                0};
        if (!doubt.line && may_be_no_size(&cursor.reference, format))
            doubt = (struct doubt){cursor.line, "its third field may or may not be a size",
                                   FORMAT_BIT(UNSIZED)};
    }
    const struct numbered_line *line =
        format == TRACE_FORMAT_XDIN ? find_size_in(sample, format, 10) : NULL;
    return line ? (struct doubt){line, "the sizes seem to be decimal",
                                 FORMAT_BIT(SIZED) | FORMAT_BIT(UNSIZED)}
                : doubt;
}

// In a table, sizes are decimal and M is a load and a store, unlike in xdin.
static struct doubt doubt_table(const struct text_sample *sample, enum trace_format format) {
    if (!sample_fits(sample, TRACE_FORMAT_XDIN))
        return NO_DOUBT;
    const struct numbered_line *line = find_size_in(sample, format, 16);
    if (line)
        return (struct doubt){line, "the sizes seem to be hex", FORMAT_BIT(XDIN)};
    sample_each (cursor, sample, format)
        if (cursor.reference.label == LABEL_MODIFY && !sample_fits(sample, TRACE_FORMAT_LACKEY))
            return (struct doubt){cursor.line, "m may be a load and a store, or xdin's other read",
                                  FORMAT_BIT(XDIN)};
    return NO_DOUBT;
}

// A store may be followed by its value. Anything else may be a size, or another access.
static struct doubt doubt_rest(const struct text_sample *sample, enum trace_format format) {
    const struct numbered_line *with_rest = NULL;
    bool only_values = true, any_without = false;
    sample_each (cursor, sample, format) {
        const uint8_t *rest = read_separator(cursor.rest, cursor.line->text);
        if (!rest || ends_line(rest)) {
            any_without = true;
            continue;
        }
        while (*rest == '=' || *rest == '<' || *rest == '-')
            rest = skip_blanks(rest + 1);
        uint64_t value;
        with_rest = with_rest ?: cursor.line;
        only_values &= cursor.reference.label == LABEL_WRITE && (rest = read_hex(rest, &value)) &&
                       ends_line(rest);
    }
    if (!with_rest || (only_values && any_without))
        return NO_DOUBT;
    return (struct doubt){with_rest,
                          "it has more than an access; to say what, name the columns in a first "
                          "line, such as 'op address size value'",
                          0};
}

// Cores take turns, and have small numbers with few gaps. Rows and times only rise.
static struct doubt doubt_first_number(const struct text_sample *sample, enum trace_format format) {
    uint64_t last = 0, largest = 0, seen = 0;
    bool rising = true;
    size_t count = 0;
    sample_each (cursor, sample, format) {
        uint64_t number = cursor.reference.number;
        if (is_of(*skip_empty_cells(cursor.line->text), CLASS_LETTER))
            return NO_DOUBT;
        rising &= !count++ || number > last;
        last = number;
        largest = number > largest ? number : largest;
        seen |= UINT64_C(1) << number % 64;
    }
    bool dense =
        largest < FEW_CORES || (largest < 64 && (seen | 1) == UINT64_MAX >> (63 - largest));
    if (layout_has(&text_layouts[format], FIELD_CORE) ? dense && (!rising || count == 1)
                                                      : rising && count > MANY_ROWS)
        return NO_DOUBT;
    return (struct doubt){first_row(sample), "its first number may or may not be a core's",
                          FORMAT_BIT(CORES) | FORMAT_BIT(CORES_DECIMAL) | FORMAT_BIT(NUMBERED) |
                              FORMAT_BIT(NUMBERED_DECIMAL)};
}

static struct doubt doubt_pinatrace(const struct text_sample *sample) {
    sample_each (cursor, sample, TRACE_FORMAT_PINATRACE) {
        const uint8_t *first = skip_empty_cells(cursor.line->text);
        if (!has_hex_prefix(first) && sample_fits(sample, TRACE_FORMAT_NUMBERED))
            return (struct doubt){cursor.line,
                                  "its first number may not be an instruction's address",
                                  FORMAT_BIT(NUMBERED)};
        if (has_hex_prefix(first) && !has_hex_prefix(cursor.reference.address_text))
            return (struct doubt){cursor.line,
                                  "its third field may be no address; if it is a size, name the "
                                  "columns in a first line, 'address op size'",
                                  FORMAT_BIT(ADDRESS_FIRST)};
    }
    return NO_DOUBT;
}

static struct doubt doubt_radix(const struct text_sample *sample, enum trace_format format) {
    const struct text_layout *layout = &text_layouts[format];
    struct radix_evidence evidence = radix_judge(sample, format);
    if (evidence.verdict == RADIX_SAME || evidence.verdict == (layout->binary    ? RADIX_BINARY
                                                               : layout->decimal ? RADIX_DECIMAL
                                                                                 : RADIX_HEX))
        return NO_DOUBT;
    uint32_t twin = UINT32_C(1) << radix_twin(format);
    if (evidence.verdict == RADIX_MAYBE_BINARY || evidence.verdict == RADIX_BINARY)
        return (struct doubt){
            evidence.line, "the addresses may be binary; if so, start each with 0b",
            twin | (sample->has_header ? FORMAT_BIT(TABLE_BINARY) : FORMAT_BIT(ADDRESSES_BINARY))};
    const char *reason = evidence.verdict == RADIX_MAYBE_NAMES
                             ? "the addresses may be names; if so, write a number for each"
                             : "the addresses may be hex or decimal";
    return (struct doubt){evidence.line, reason, twin};
}

// The length of a number such as 13,916; or 0.
static size_t grouped_length(const uint8_t *start) {
    const uint8_t *at = skip_range(start, '0', '9');
    if (at == start || at - start > 3 || *start == '0')
        return 0;
    unsigned groups = 0;
    for (; *at == ',' && skip_range(at + 1, '0', '9') == at + 4; at += 4)
        groups++;
    return groups && groups <= MOST_GROUPS && !is_of(*at, CLASS_LETTER) ? (size_t)(at - start) : 0;
}

// Every comma between digits may mark thousands, and something else parts the numbers. Outside a
// list, a long number without such commas rules it out, and so do groups that are likely sizes.
static struct doubt doubt_thousands(const struct text_sample *sample, enum trace_format format) {
    const struct text_layout *layout = &text_layouts[format];
    const struct numbered_line *found = NULL;
    size_t words = 0;
    vector_each (line, &sample->rows.lines) {
        for (const uint8_t *at = skip_list_marks(line->text); !ends_line(at);
             at = skip_list_marks(at)) {
            size_t length = grouped_length(at);
            const uint8_t *end = length ? at + length : skip_cell(at, 0);
            if ((*end == ',' && is_of(end[1], CLASS_DIGIT)) ||
                (!length && !layout->is_list && end - at > 3 && is_of(*at, CLASS_DIGIT)))
                return NO_DOUBT;
            uint64_t group = 0;
            if (length && read_digits(end - 3, layout->hex_sizes ? 16 : 10, &group) &&
                !(layout_has(layout, FIELD_SIZE) && end[-3] != '0' &&
                  number_is_power_of_two(group)))
                found = found ?: line;
            words++;
            at = end;
        }
    }
    bool is_quoted = *first_row(sample)->text == '"';
    return (struct doubt){words > 1 || is_quoted ? found : NULL,
                          "its numbers may have their digits in groups; if so, write 1024, not "
                          "1,024; if they are columns, name them in a first line",
                          FORMAT_BIT(ADDRESSES)};
}

// As in "0001 0110", which is more likely one address than two.
static struct doubt doubt_bit_groups(const struct text_sample *sample) {
    sample_each (cursor, sample, TRACE_FORMAT_ADDRESSES_BINARY) {
        const uint8_t *end = cursor.reference.address_end;
        if (*end == ' ' && is_of(end[1], CLASS_DIGIT))
            return (struct doubt){
                cursor.line, "its blanks may part the bits of one address; if so, leave them out",
                0};
    }
    return NO_DOUBT;
}

static struct doubt doubt_groups(const struct text_sample *sample, enum trace_format format) {
    return sample->has_header   ? NO_DOUBT
           : sample->radix == 2 ? doubt_bit_groups(sample)
                                : doubt_thousands(sample, format);
}

// Of a format that comes in either radix.
static struct doubt doubt_fields(const struct text_sample *sample, enum trace_format format) {
    const struct text_layout *layout = &text_layouts[format];
    if (sample->has_header)
        return doubt_table(sample, format);
    if (layout->is_list)
        return doubt_list(sample);
    struct doubt doubt = layout_has(layout, FIELD_SIZE) ? doubt_sizes(sample, format)
                         : layout_has(layout, FIELD_CORE) || layout_has(layout, FIELD_NUMBER)
                             ? doubt_first_number(sample, format)
                             : NO_DOUBT;
    return doubt.line ? doubt : doubt_rest(sample, format);
}

struct doubt doubt_format(const struct text_sample *sample, enum trace_format format) {
    struct doubt doubt = doubt_groups(sample, format);
    if (!doubt.line && sample->radix == 2 && !sample->has_header)
        doubt = doubt_radix(sample, format);
    if (doubt.line)
        return doubt;
    switch (format) {
    case TRACE_FORMAT_LACKEY:
    case TRACE_FORMAT_XDIN:
        return doubt_sizes(sample, format);
    case TRACE_FORMAT_DIN:
        return doubt_din(sample);
    case TRACE_FORMAT_RAMULATOR:
        return doubt_ramulator(sample);
    case TRACE_FORMAT_PINATRACE:
        return doubt_pinatrace(sample);
    case TRACE_FORMAT_DRCACHESIM:
        return NO_DOUBT;
    default:
        doubt = doubt_fields(sample, format);
        return doubt.line ? doubt : doubt_radix(sample, format);
    }
}

struct doubt doubt_misfit(const struct text_sample *sample, enum trace_format format) {
    struct doubt doubt = doubt_groups(sample, format);
    if (doubt.line)
        return doubt;
    if (format == TRACE_FORMAT_DIN)
        return sample_try(sample, format).count >= 5 ? doubt_row_numbers(sample) : NO_DOUBT;
    bool has_sizes = text_layouts[format].fields[0] == FIELD_LABEL &&
                     layout_has(&text_layouts[format], FIELD_SIZE);
    return has_sizes && sample_fits(sample, TRACE_FORMAT_UNSIZED) ? doubt_sizes(sample, format)
                                                                  : NO_DOUBT;
}
