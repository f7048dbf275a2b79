// Tells a text trace's format from the lines in the first buffer. It is the first one that reads
// them all and leaves no doubt. If there is none, the message is about the first that reads the
// first line.
#include "trace/file/text.h"

#include "base/number.h"
#include "trace/file/text_doubt.h"
#include "trace/file/text_refusal.h"

enum {
    LIST_BYTES_SHOWN = 1 << 12
};

static bool starts_with_letter_of(const uint8_t *text, enum trace_format format) {
    return text_layouts[format].labels[text[0]] && !is_of(text[1], CLASS_ALPHANUMERIC);
}

// Lackey and xdin share the labels I and M. While a trace has shown no other, it is lackey's if it
// has lackey's comma.
static bool prefers_lackey(const struct text_sample *sample) {
    vector_each (line, &sample->rows.lines) {
        const uint8_t *text = skip_empty_cells(line->text);
        bool xdin = starts_with_letter_of(text, TRACE_FORMAT_XDIN);
        bool lackey = starts_with_letter_of(text, TRACE_FORMAT_LACKEY);
        if (lackey != xdin)
            return lackey;
        if (!lackey)
            break;
    }
    const uint8_t *first = sample->rows.lines.items->text;
    return memchr(first, ',', (size_t)(line_end(first) - first));
}

static bool is_candidate(const struct text_sample *sample, enum trace_format format) {
    if (!text_layouts[format].count)
        return sample->has_header;
    if (sample->has_caption)
        return text_layouts[format].is_list;
    if (sample->has_header || format == TRACE_FORMAT_DIN_DECIMAL)
        return false;
    const uint8_t *first = skip_empty_cells(sample->rows.lines.items->text);
    if (text_layouts[format].fields[0] == FIELD_NUMBER)
        return !has_hex_prefix(first);
    if (format == TRACE_FORMAT_SIZED || format == TRACE_FORMAT_SIZED_DECIMAL)
        return read_label_word(first).label; // with letters, it is lackey or xdin
    if (format == TRACE_FORMAT_LACKEY || format == TRACE_FORMAT_XDIN)
        return prefers_lackey(sample) == (format == TRACE_FORMAT_LACKEY);
    return true;
}

static uint64_t fingerprint(const struct text_sample *sample, enum trace_format format) {
    uint64_t hash = 0;
    sample_each (cursor, sample, format) {
        const struct reference *one = &cursor.reference;
        uint64_t parts[] = {one->label,       one->address,      one->size,
                            one->instruction, one->written_back, reference_has(one, FIELD_CORE)};
        for (size_t i = 0; i < COUNT_OF(parts); i++)
            hash = number_random(&(uint64_t){hash + parts[i]});
    }
    return hash;
}

// Adds to the message the option for `first`, if that is a format, and for each of the rivals that
// reads all the lines, and reads them otherwise than those before it.
static void offer_formats(const struct text_sample *sample, enum trace_format first,
                          uint32_t rivals, struct error *error) {
    uint64_t offered[TRACE_FORMAT_COUNT];
    size_t count = 0;
    for (enum trace_format format = TRACE_FORMAT_LACKEY; trace_format_is_text(format); format++) {
        if (format != first && !(rivals >> format & 1 && sample_fits(sample, format)))
            continue;
        offered[count] = fingerprint(sample, format);
        size_t same = 0;
        while (offered[same] != offered[count])
            same++;
        if (same < count)
            continue;
        size_t used = strlen(error->message);
        snprintf(error->message + used, sizeof error->message - used,
                 "%s --trace-format %s if a line has %s", count++ ? "; or" : ". Give",
                 trace_format_name(format), trace_format_shape(format));
    }
}

static bool refuse_unknown(const char *name, const struct numbered_line *line,
                           struct error *error) {
    return error_set(
        error,
        "%s:%u: \"%s\" is malformed: no trace format has such a line. Write an access as "
        "in \"R 0x1000\", start a comment with #, or name the columns in a first line, such as 'op "
        "address'",
        name, line->number, text_quote(line->text).text);
}

static bool refuse_as(const struct text_sample *sample, const char *name, enum trace_format format,
                      struct error *error) {
    struct sample_cursor cursor = sample_try(sample, format);
    struct doubt doubt =
        cursor.misfit ? doubt_misfit(sample, format) : doubt_format(sample, format);
    if (doubt.line) {
        error_format(error, "\"%s\" is ambiguous: %s", text_quote(doubt.line->text).text,
                     doubt.reason);
        offer_formats(sample, format, doubt.rivals, error);
    } else {
        text_refuse_line(format, cursor.line->text, cursor.reference.fault, error);
        offer_formats(sample, TRACE_FORMAT_UNKNOWN,
                      sample->has_header
                          ? FORMAT_BIT(XDIN) | FORMAT_BIT(TABLE_DECIMAL) | FORMAT_BIT(TABLE_BINARY)
                          : ~(FORMAT_BIT(LACKEY) | FORMAT_BIT(XDIN)),
                      error);
    }
    return error_prefix(error, "%s:%u", name, (doubt.line ?: cursor.line)->number);
}

static bool choose_format(const struct text_sample *sample, const char *name,
                          enum trace_format *format, struct error *error) {
    enum trace_format likeliest = TRACE_FORMAT_UNKNOWN;
    for (*format = TRACE_FORMAT_LACKEY; trace_format_is_text(*format); ++*format) {
        if (!is_candidate(sample, *format) || !sample_starts_as(sample, *format))
            continue;
        // A trace with sizes that was cut short is not one without them.
        bool lacks_sizes = likeliest && layout_has(&text_layouts[likeliest], FIELD_SIZE) &&
                           !layout_has(&text_layouts[*format], FIELD_SIZE);
        if (!lacks_sizes && sample_fits(sample, *format) && !doubt_format(sample, *format).line)
            return true;
        if (!likeliest &&
            !(text_layouts[*format].decimal && layout_has(&text_layouts[*format], FIELD_LABEL)))
            likeliest = *format;
    }
    if (!likeliest && !sample->has_header)
        return refuse_unknown(name, sample->rows.lines.items, error);
    return refuse_as(sample, name, likeliest ?: TRACE_FORMAT_TABLE, error);
}

// Whether a line that is longer than the buffer starts as a list of addresses with commas.
static bool starts_long_list(const uint8_t *line, enum trace_format *format) {
    const uint8_t *comma = memrchr(line, ',', LIST_BYTES_SHOWN);
    uint8_t start[LIST_BYTES_SHOWN + INPUT_SLACK] = {0};
    struct byte_reader input = {.next = start, .ended = true};
    input.end = mempcpy(start, line, comma ? (size_t)(comma - line) : 0);
    struct text_sample sample = sample_take(&input);
    bool is_list = sample.rows.lines.count &&
                   choose_format(&sample, "", format, &(struct error){0}) &&
                   text_layouts[*format].is_list;
    sample_free(&sample);
    return is_list;
}

// It is false, and adds to the message.
static bool explain_header(const struct text_sample *sample, struct error *error) {
    const uint8_t *name = sample->unknown_column;
    if (name) {
        struct quotation quotation = text_quote(name);
        size_t used = strlen(error->message);
        snprintf(error->message + used, sizeof error->message - used,
                 ". The header row was not used, as its column '%.*s' is unknown; call it op if it "
                 "has the labels, or note to have it ignored",
                 (int)strcspn(quotation.text, ",;"), quotation.text);
    }
    return false;
}

static bool detect(const struct byte_reader *input, const struct text_sample *sample,
                   enum trace_format *format, struct error *error) {
    if (sample->rows.lines.count)
        return choose_format(sample, input->name, format, error) || explain_header(sample, error);
    if (input->ended)
        return sample->title.text ? refuse_unknown(input->name, &sample->title, error)
                                  : text_refuse_empty(input, error);
    if (input->end - sample->end.text > MAX_LINE)
        return starts_long_list(sample->end.text, format) ||
               text_refuse_length(input, sample->end.number, error);
    return error_set(error, "%s:%u: no reference so far shows the format; give --trace-format",
                     input->name, sample->end.number);
}

static uint32_t count_cores(const struct text_sample *sample, enum trace_format format) {
    uint32_t count = 1;
    sample_each (cursor, sample, format) {
        if (!reference_has(&cursor.reference, FIELD_CORE))
            break;
        if (cursor.reference.number >= count)
            count = (uint32_t)cursor.reference.number + 1;
    }
    return count;
}

static bool is_written_in_decimal(const struct text_sample *sample, enum trace_format format) {
    if (!text_layouts[format].decimal || text_layouts[format].binary)
        return false;
    sample_each (cursor, sample, format)
        if (has_hex_prefix(cursor.reference.address_text) ||
            has_binary_prefix(cursor.reference.address_text))
            return false;
    return true;
}

bool text_open(struct byte_reader *input, enum trace_format format, struct text_reading *reading,
               struct error *error) {
    struct text_sample sample = sample_take(input);
    bool opened = format || detect(input, &sample, &format, error);
    if (opened && !sample_layout(&sample, format).count)
        opened = error_set(error,
                           "%s:%u: a table needs a header row that names the columns of the rows "
                           "below it, such as 'op,address,size'",
                           input->name, sample.start.number);
    if (opened) {
        *reading = (struct text_reading){format,
                                         sample_layout(&sample, format),
                                         sample.has_header,
                                         sample.start.number,
                                         count_cores(&sample, format),
                                         is_written_in_decimal(&sample, format)};
        input->next +=
            (sample.start.text < input->end ? sample.start.text : input->end) - input->next;
    }
    sample_free(&sample);
    return opened;
}
