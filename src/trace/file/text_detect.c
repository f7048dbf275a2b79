// Tells a text trace's format from the lines in the first buffer. The labels suggest lackey, din or
// xdin. Other formats share those labels, so where the numbers look like theirs, the user must
// choose.
#include "trace/file/text.h"

#include "trace/file/text_line.h"
#include "trace/file/text_refusal.h"
#include "trace/file/text_unsized.h"

enum {
    LARGEST_USUAL_SIZE = 64,
    LEAST_LONG_ADDRESS = 10000, // a smaller number may as well be a size or a count
    LEAST_LONE_ADDRESS = 1000,  // for one line to be din rather than a short list
    ADDRESSES_TO_SHOW_HEX = 64, // so many different ones would have a digit from a to f
};

// A line that is neither blank nor a comment, from its first field on.
struct detected_line {
    const uint8_t *text;
    unsigned number;
};

struct detected_sample {
    VECTOR(struct detected_line) lines;
};

// Why a line may not mean what it does in the suggested format. Both are NULL if there is no doubt.
struct doubt {
    const struct detected_line *line;
    const char *reason;
};

// Lackey and xdin share the labels I and M. While a trace has shown no other, it is lackey's if it
// has lackey's comma.
static enum trace_format suggest_format(const struct detected_sample *sample) {
    enum trace_format format = TRACE_FORMAT_UNKNOWN;
    vector_each (line, &sample->lines) {
        const uint8_t *text = line->text;
        bool lackey = starts_with_label(text, TRACE_FORMAT_LACKEY);
        bool xdin = starts_with_label(text, TRACE_FORMAT_XDIN);
        if (lackey != xdin)
            return lackey ? TRACE_FORMAT_LACKEY : TRACE_FORMAT_XDIN;
        if (!lackey)
            return !format && *text >= '0' && *text <= '9' ? TRACE_FORMAT_DIN : format;
        if (!format)
            format = memchr(text, ',', (size_t)(line_end(text) - text)) ? TRACE_FORMAT_LACKEY
                                                                        : TRACE_FORMAT_XDIN;
    }
    return format;
}

// The first line that the format cannot read, or NULL.
static const struct detected_line *find_misfit(const struct detected_sample *sample,
                                               enum trace_format format, const char **fault) {
    *fault = NULL;
    vector_each (line, &sample->lines) {
        struct reference reference;
        if (trace_format_has_sizes(format)
                ? !read_reference(line->text, format, &reference) || (*fault = fault_of(&reference))
                : !unsized_read_line(line->text, format, NULL, fault))
            return line;
    }
    return NULL;
}

static bool fits(const struct detected_sample *sample, enum trace_format format) {
    const char *fault;
    return !find_misfit(sample, format, &fault);
}

static bool is_power_of_two(uint64_t number) {
    return __builtin_popcountll(number) == 1;
}

// The numbers that a line starts with, read as a list.
struct detected_numbers {
    uint64_t values[3];
    bool has_prefix[3]; // 0x, 0b or a zero that pads it
    bool has_comma;
    unsigned count;
    const uint8_t *rest;
};

static struct detected_numbers read_numbers(const uint8_t *at) {
    struct detected_numbers numbers = {0};
    uint64_t value;
    for (const uint8_t *end; at && (end = unsized_read_number(at, &value)); numbers.count++) {
        if (numbers.count < COUNT_OF(numbers.values)) {
            numbers.values[numbers.count] = value;
            numbers.has_prefix[numbers.count] = at[0] == '0' && end > at + 1;
        }
        numbers.has_comma |= *skip_blanks(end) == ',';
        at = read_separator(end);
    }
    numbers.rest = at;
    return numbers;
}

// din ignores what follows the address, which in real traces is a size, data or a comment.
static struct doubt doubt_list(const struct detected_sample *sample) {
    bool alone = sample->lines.count == 1;
    vector_each (line, &sample->lines) {
        struct detected_numbers numbers = read_numbers(line->text);
        if ((!alone || numbers.count <= 3) && numbers.has_prefix[1] && !numbers.has_prefix[0] &&
            !(alone && numbers.has_prefix[2]))
            break; // a list would write both alike
        uint64_t third = numbers.values[2];
        bool is_size = third <= LARGEST_USUAL_SIZE &&
                       (!(alone || numbers.has_comma) || is_power_of_two(third));
        bool is_stored = !alone && !numbers.has_comma && numbers.values[0] == 1;
        bool is_short = alone && numbers.values[1] < LEAST_LONE_ADDRESS;
        if (numbers.count > 3 || (numbers.count == 3 && !is_size && !is_stored) ||
            (is_short && (numbers.count == 3 || numbers.has_comma)))
            return (struct doubt){line, "it may be a list of addresses"};
    }
    return (struct doubt){0};
}

// Ramulator's addresses are decimal, and mostly those of 64-byte lines. Hex addresses that have
// only the digits 0 to 9 are few, or round.
static struct doubt doubt_decimal(const struct detected_sample *sample) {
    const struct detected_line *not_round = NULL, *with_third = NULL;
    bool all_lines = true, rare_label = false, has_nine = false, all_plain = true;
    struct map addresses = {0};
    vector_each (line, &sample->lines) {
        struct detected_numbers numbers = read_numbers(line->text);
        uint64_t address = numbers.values[1];
        bool has_letter = numbers.rest && !ends_line(numbers.rest);
        all_plain &= !numbers.has_prefix[1];
        if (!with_third && (has_letter || (numbers.values[2] >= LEAST_LONG_ADDRESS &&
                                           !numbers.has_prefix[1] && !numbers.has_prefix[2])))
            with_third = line;
        if (!not_round && address >= LEAST_LONG_ADDRESS && address % 10)
            not_round = line;
        all_lines &= address % 64 == 0;
        rare_label |= numbers.values[0] > 2 && address; // "4 0" ends many din files
        for (uint64_t rest = address; rest > 9; rest /= 10)
            has_nine |= rest % 10 == 9;
        map_set(&addresses, address, 1);
    }
    bool many = addresses.count >= ADDRESSES_TO_SHOW_HEX && has_nine;
    all_lines &= addresses.count > 1; // one may be so by chance
    map_free(&addresses);
    if (with_third)
        return (struct doubt){with_third, "it looks like a line of Ramulator's CPU trace"};
    if (all_plain && (many || (not_round && (all_lines || rare_label))))
        return (struct doubt){not_round ?: sample->lines.items,
                              "no address has a digit from a to f, so they may be decimal"};
    return (struct doubt){0};
}

// As in "CORE LABEL ADDRESS", or "LABEL SIZE ADDRESS".
static struct doubt doubt_columns(const struct detected_sample *sample) {
    vector_each (line, &sample->lines) {
        const uint8_t *at = line->text;
        uint64_t fields[3];
        for (size_t i = 0; i < COUNT_OF(fields); i++)
            if ((i && !(at = read_separator(at))) || !(at = read_hex(at, &fields[i])))
                return (struct doubt){0};
        if (fields[1] > 8 || fields[2] < 0x1000)
            return (struct doubt){0};
    }
    return (struct doubt){sample->lines.items,
                          "the addresses seem to be in the third column; if so, take out the "
                          "column that is neither label nor address"};
}

static struct doubt doubt_din(const struct detected_sample *sample) {
    struct doubt doubt = doubt_columns(sample);
    if (!doubt.line && fits(sample, TRACE_FORMAT_RAMULATOR))
        doubt = doubt_decimal(sample);
    return doubt.line || !fits(sample, TRACE_FORMAT_ADDRESSES) ? doubt : doubt_list(sample);
}

// Of a line with a one-letter label. Each is NULL if the line does not get that far.
struct detected_fields {
    const uint8_t *address, *address_end, *size;
};

static struct detected_fields find_fields(const uint8_t *text) {
    struct detected_fields fields = {.address = read_separator(text + 1)};
    uint64_t address;
    fields.address_end = fields.address ? read_hex(fields.address, &address) : NULL;
    fields.size = fields.address_end ? read_separator(fields.address_end) : NULL;
    return fields;
}

// Courses put a count of instructions, or the data, where lackey and xdin have the size. Such a
// number shows itself where it is spelled otherwise than those formats spell a size.
static bool may_be_no_size(const uint8_t *text, enum trace_format format) {
    struct reference reference;
    struct detected_fields fields = find_fields(text);
    if (!fields.size || !read_reference(text, format, &reference))
        return false;
    bool is_odd = !is_power_of_two(reference.size);
    if (format == TRACE_FORMAT_XDIN)
        return !reference.size ||
               (is_odd && has_hex_prefix(fields.address) && !has_hex_prefix(fields.size));
    if (*skip_blanks(fields.address_end) == ',' && *skip_blanks(text + 1) != ',')
        return false;
    return is_odd || (*text >= 'a' && reference.address % reference.size);
}

// 16, 32 and 64 are the sizes of vectors, but xdin would read them as 22, 50 and 100.
static struct doubt doubt_hex_sizes(const struct detected_sample *sample) {
    struct doubt doubt = {0};
    vector_each (line, &sample->lines) {
        uint64_t number;
        const uint8_t *at = find_fields(line->text).size;
        if (!at || has_hex_prefix(at) || !(at = unsized_read_number(at, &number)) || digits[*at] ||
            !is_power_of_two(number))
            return (struct doubt){0};
        if (!doubt.line && number > 8)
            doubt = (struct doubt){line, "the sizes seem to be decimal; if so, change the labels "
                                         "to L and S, and give --trace-format lackey"};
    }
    return doubt;
}

static struct doubt doubt_sizes(const struct detected_sample *sample, enum trace_format format) {
    if (!fits(sample, TRACE_FORMAT_UNSIZED))
        return (struct doubt){0};
    struct doubt doubt = format == TRACE_FORMAT_XDIN ? doubt_hex_sizes(sample) : (struct doubt){0};
    vector_each (line, &sample->lines)
        if (!doubt.line && may_be_no_size(line->text, format))
            doubt = (struct doubt){line, "its third field may or may not be a size"};
    return doubt;
}

// Adds to the message the option for `first`, if that is a format, and for each format without
// sizes that can read all the lines.
static void offer_formats(const struct detected_sample *sample, enum trace_format first,
                          struct error *error) {
    bool any = false;
    for (enum trace_format format = TRACE_FORMAT_LACKEY; format < TRACE_FORMAT_COUNT; format++) {
        if (format != first && (trace_format_has_sizes(format) || !fits(sample, format)))
            continue;
        size_t used = strlen(error->message);
        snprintf(error->message + used, sizeof error->message - used,
                 "%s --trace-format %s if a line has %s", any ? "; or" : ". Give",
                 trace_format_name(format), trace_format_shape(format));
        any = true;
    }
}

// The line that keeps the sample from being read as this format, with the error set, or NULL.
static const struct detected_line *object_to(const struct detected_sample *sample,
                                             enum trace_format format, struct error *error) {
    const struct detected_line *first = sample->lines.items;
    if (!format) {
        error_format(error,
                     "\"%s\" is not a line of a lackey, din or xdin trace; start a comment with #",
                     text_quote(first->text).text);
        offer_formats(sample, format, error);
        return first;
    }
    const char *fault;
    const struct detected_line *misfit = find_misfit(sample, format, &fault);
    struct doubt doubt = format != TRACE_FORMAT_DIN ? doubt_sizes(sample, format)
                         : misfit                   ? (struct doubt){0}
                                                    : doubt_din(sample);
    if (doubt.line) {
        error_format(error, "\"%s\" is ambiguous: %s", text_quote(doubt.line->text).text,
                     doubt.reason);
        offer_formats(sample, format, error);
        return doubt.line;
    }
    if (!misfit)
        return NULL;
    text_refuse_line(format, misfit->text, fault, error);
    offer_formats(sample, TRACE_FORMAT_UNKNOWN, error);
    return misfit;
}

bool text_detect(const struct byte_reader *input, enum trace_format *format, struct error *error) {
    const uint8_t *end = whole_lines_end(input);
    struct detected_sample sample = {0};
    unsigned number = 1;
    for (const uint8_t *line = input->next; line < end; line = next_line(line), number++)
        if (!is_skipped(line = line_content(line)))
            vector_push(&sample.lines, (struct detected_line){line, number});
    if (sample.lines.count) {
        *format = suggest_format(&sample);
        const struct detected_line *line = object_to(&sample, *format, error);
        bool accepted = !line || error_prefix(error, "%s:%u", input->name, line->number);
        vector_free(&sample.lines);
        return accepted;
    }
    if (input->ended)
        return text_refuse_empty(input, error);
    if (input->end - end > MAX_LINE)
        return text_refuse_length(input, number, error);
    return error_set(error, "%s:%u: no reference so far shows the format; give --trace-format",
                     input->name, number);
}
