#include "trace/file/text_sample.h"

enum {
    MOST_TITLES = 20
};

static struct numbered_line line_after(struct numbered_line line) {
    return (struct numbered_line){skip_byte_order_mark(next_line(line.text)), line.number + 1};
}

static void gather_rows(struct text_sample *sample, const uint8_t *end) {
    sample->rows.lines.count = 0;
    for (sample->end = sample->start; sample->end.text < end; sample->end = line_after(sample->end))
        if (!line_is_skipped(sample->end.text, &sample->columns))
            vector_push(&sample->rows.lines, sample->end);
}

// The header rows "#,op,address" and ";op;address" start as comments do.
static bool may_be_header(const uint8_t *line) {
    uint8_t delimiter = header_delimiter(line);
    line = skip_padding(line, delimiter);
    return delimiter && *skip_padding(line + (*line == '#'), delimiter) == delimiter &&
           !line_is_skipped(line + (*line == '#'), &(struct text_layout){.delimiter = delimiter});
}

// With several columns, a bad cell or one too many is an error in the row, not a sign that there is
// no header.
static bool first_row_agrees(const uint8_t *header, struct text_sample table) {
    uint8_t delimiter = table.columns.delimiter;
    if (delimiter && table.columns.count > 1 && table.rows.lines.count &&
        count_cells(table.rows.lines.items->text, delimiter) >= count_cells(header, delimiter))
        return true;
    return sample_starts_as(&table, TRACE_FORMAT_TABLE) ||
           sample_starts_as(&table, TRACE_FORMAT_TABLE_DECIMAL) ||
           sample_starts_as(&table, TRACE_FORMAT_TABLE_BINARY) ||
           sample_starts_as(&table, TRACE_FORMAT_XDIN);
}

static bool try_header(struct text_sample *sample, struct numbered_line line,
                       struct numbered_line start, const uint8_t *end) {
    struct text_sample table = {.start = start, .has_header = true};
    table.columns.delimiter = header_delimiter(line.text);
    gather_rows(&table, end);
    const uint8_t *unknown = NULL;
    if (!header_read(line.text, &table.rows, &table.columns, &table.radix, &unknown) ||
        !first_row_agrees(line.text, table)) {
        if (unknown && table.columns.delimiter)
            sample->unknown_column = unknown;
        sample_free(&table);
        return false;
    }
    table.radix = table.radix ?: table.columns.count == 1 ? sample->radix : 0;
    *sample = table;
    return true;
}

static bool has_digit(const uint8_t *at) {
    while (!is_line_end(*at) && !is_of(*at, CLASS_DIGIT))
        at++;
    return !is_line_end(*at);
}

// A title that ends with values may be another row of a table that lies on its side.
static void skip_caption(struct text_sample *sample, const struct numbered_line *prose,
                         size_t titles) {
    const uint8_t *list = list_after_caption(prose[titles].text);
    for (size_t i = 0; i < titles; i++)
        if (line_ends_with_values(prose[i].text))
            return;
    if (!list)
        return;
    sample->has_caption = true;
    sample->radix = radix_named_in(prose[titles].text, list) ?: sample->radix;
    sample->start = (struct numbered_line){list, prose[titles].number};
}

// Prose that has addresses in it, or a line without a word, is a title only above a header row.
struct text_sample sample_take(const struct byte_reader *input) {
    const uint8_t *end = whole_lines_end(input);
    struct text_sample sample = {.start = {skip_byte_order_mark(input->next), 1}};
    struct numbered_line prose[MOST_TITLES], after = sample.start;
    size_t count = 0, titles = 0;
    for (struct numbered_line line = after; line.text < end && count < MOST_TITLES;
         line = line_after(line)) {
        bool skipped = line_is_skipped(line.text, &sample.columns);
        if (skipped && !may_be_header(line.text))
            continue;
        bool is_prose = line_is_prose(line.text);
        if (!is_prose && !line_may_be_title(line.text)) {
            if (skipped && !count)
                continue;
            break;
        }
        prose[count++] = line;
        after = line_after(line);
        if (titles + 1 < count || !is_prose || (!skipped && line_has_addresses(line.text)))
            continue;
        titles = count;
        sample.title = skipped || sample.title.text ? sample.title : line;
        sample.radix = radix_named_in(line.text, line_end(line.text)) ?: sample.radix;
        sample.start = after;
    }
    // Below a header row, prose without a digit may give the units. Any other is a row.
    for (size_t i = count; i--;) {
        const uint8_t *text = prose[i].text;
        bool is_prose = line_is_prose(text);
        if (is_prose && !line_has_addresses(text) && try_header(&sample, prose[i], after, end))
            return sample;
        if (!is_prose || has_digit(text))
            after = prose[i];
    }
    if (titles < count)
        skip_caption(&sample, prose, titles);
    gather_rows(&sample, end);
    return sample;
}

void sample_free(struct text_sample *sample) {
    vector_free(&sample->rows.lines);
}

struct text_layout sample_layout(const struct text_sample *sample, enum trace_format format) {
    struct text_layout layout = text_layouts[format];
    if (sample->has_header) {
        memcpy(layout.fields, sample->columns.fields, sizeof layout.fields);
        layout.count = sample->columns.count;
        layout.delimiter = sample->columns.delimiter;
        layout.ignores_rest = sample->columns.ignores_rest;
        layout.optional = 0;
        layout.is_list &= layout.count == 1 && !layout.ignores_rest;
    }
    return layout;
}

struct sample_cursor sample_start(const struct text_sample *sample, enum trace_format format) {
    return (struct sample_cursor){.sample = sample, .layout = sample_layout(sample, format)};
}

// A spreadsheet writes 1,024 between quotes or semicolons, where the comma is no separator.
static const char *fault_of_cell(const struct sample_cursor *cursor) {
    const uint8_t *start = cursor->reference.address_text, *end = cursor->reference.address_end;
    bool starts_cell = start > cursor->line->text && (start[-1] == '"' || start[-1] == ';');
    return starts_cell ? fault_of_digit_groups(start, end, true) : NULL;
}

bool sample_next(struct sample_cursor *cursor) {
    const struct text_rows *rows = &cursor->sample->rows;
    const uint8_t *at = cursor->rest;
    if (!at || !cursor->layout.is_list || is_line_end(*at)) {
        do {
            size_t next = cursor->line ? (size_t)(cursor->line - rows->lines.items) + 1 : 0;
            if (next == rows->lines.count)
                return false;
            cursor->line = &rows->lines.items[next];
        } while (line_is_skipped(at = cursor->line->text, &cursor->layout));
    }
    struct reference *reference = &cursor->reference;
    cursor->rest = cursor->layout.count ? read_reference(at, &cursor->layout, 0, reference) : NULL;
    if (cursor->rest && !reference->fault)
        reference->fault = fault_of_cell(cursor);
    cursor->misfit = !cursor->rest || reference->fault;
    cursor->count += !cursor->misfit;
    return !cursor->misfit;
}

struct sample_cursor sample_try(const struct text_sample *sample, enum trace_format format) {
    struct sample_cursor cursor = sample_start(sample, format);
    while (sample_next(&cursor))
        continue;
    return cursor;
}

bool sample_fits(const struct text_sample *sample, enum trace_format format) {
    struct sample_cursor cursor = sample_try(sample, format);
    return !cursor.misfit && cursor.count;
}

bool sample_starts_as(const struct text_sample *sample, enum trace_format format) {
    struct sample_cursor cursor = sample_start(sample, format);
    sample_next(&cursor);
    return cursor.rest;
}
