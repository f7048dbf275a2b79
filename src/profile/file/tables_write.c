// Writes rows as they are made, in the layout that jansson gives the rest of the file.
#include "profile/file/result.h"
#include "profile/file/schema.h"
#include "profile/file/tables.h"

enum {
    NUMBER_ROOM = 24,
    ROWS_IN_STRING = 32,
};

// The array that is being written.
struct array {
    FILE *file;
    int depth; // of its key, 3 at most
    bool has_items;
};

static struct array open_array(FILE *file, int depth, const char *key) {
    fprintf(file, "%*s\"%s\": [", depth, "", key);
    return (struct array){file, depth, false};
}

static void start_item(struct array *array) {
    static const char separator[] = ",\n    ";
    fwrite_unlocked(separator + !array->has_items, 1, (size_t)array->depth + 2 + array->has_items,
                    array->file);
    array->has_items = true;
}

static void close_array(const struct array *array) {
    if (array->has_items)
        fprintf(array->file, "\n%*s", array->depth, "");
    putc(']', array->file);
}

static void write_name(struct array *array, const char *name) {
    start_item(array);
    json_t *string = result_string(name);
    if (json_dumpf(string, array->file, JSON_ENCODE_ANY | JSON_ENSURE_ASCII) != 0 &&
        !ferror(array->file))
        memory_exhausted();
    json_decref(string);
}

// The text needs no escapes. Its last character, if it has any, is a separator and is left out.
static void write_row(struct array *rows, const char *text, const char *end) {
    start_item(rows);
    putc_unlocked('"', rows->file);
    fwrite_unlocked(text, 1, end > text ? (size_t)(end - text) - 1 : 0, rows->file);
    putc_unlocked('"', rows->file);
}

static struct array open_columns(FILE *file, const char *table) {
    fprintf(file, ",\n  \"%s\": {\n", table);
    return open_array(file, 3, "columns");
}

static struct array open_rows(const struct array *columns) {
    close_array(columns);
    fputs(",\n", columns->file);
    return open_array(columns->file, 3, "rows");
}

static void close_table(const struct array *rows) {
    close_array(rows);
    fputs("\n  }", rows->file);
}

// printf would take most of the time of saving a large program's result.
static inline char *put_number(char *at, uint64_t value, unsigned base, char after) {
    char digits[NUMBER_ROOM];
    size_t count = 0;
    do
        digits[count++] = "0123456789abcdef"[value % base];
    while (value /= base);
    if (base == 16) {
        *at++ = '0';
        *at++ = 'x';
    }
    while (count)
        *at++ = digits[--count];
    *at++ = after;
    return at;
}

// `above` is the row before it in the same string, or NULL. Fields at the end that repeat it are
// left out.
static char *put_row(char *at, const struct schema_field *fields, const void *row,
                     const void *above) {
    const struct schema_field *last = fields;
    for (const struct schema_field *field = fields; field->name; field++)
        last = !above || schema_get(row, field) != schema_get(above, field) ? field : last;
    for (const struct schema_field *field = fields; field <= last; field++) {
        uint64_t value = schema_get(row, field);
        uint64_t step = above && field->hex ? value - schema_get(above, field) : UINT64_MAX;
        if (step <= UINT16_MAX) {
            *at++ = '+';
            at = put_number(at, step, 10, ' ');
        } else {
            at = field->hex ? put_number(at, value, 16, ' ') : put_number(at, value, 10, ' ');
        }
    }
    at[-1] = ';';
    return at;
}

static void write_table(FILE *file, const struct profile *profile, enum table_id table) {
    const struct schema_field *fields = schema[table].fields;
    struct array columns = open_columns(file, schema[table].name);
    for (const struct schema_field *field = fields; field->name; field++)
        write_name(&columns, field->name);
    struct array rows = open_rows(&columns);
    size_t count = schema_row_count(profile, table);
    for (size_t first = schema[table].fixed_rows; first < count; first += ROWS_IN_STRING) {
        char text[ROWS_IN_STRING * SCHEMA_MAX_FIELDS * NUMBER_ROOM], *end = text;
        const void *above = NULL;
        for (size_t i = first; i < count && i < first + ROWS_IN_STRING; i++) {
            const void *row = schema_row(profile, table, i);
            end = put_row(end, fields, row, above);
            above = row;
        }
        write_row(&rows, text, end);
    }
    close_table(&rows);
}

static void write_tallies(FILE *file, const struct profile *profile) {
    struct array columns = open_columns(file, "tallies");
    unsigned quantities[QUANTITY_COUNT], count = 0;
    for (unsigned quantity = 0; quantity < QUANTITY_COUNT; quantity++) {
        if (profile->has[quantity]) {
            quantities[count++] = quantity;
            write_name(&columns, profile_quantity_name(profile, quantity));
        }
    }
    struct array rows = open_rows(&columns);
    for (uint32_t tally = 1; tally < tally_store_count(&profile->tallies); tally++) {
        struct counts counts = {{0}};
        tally_add_to(&profile->tallies, tally, &counts);
        char text[QUANTITY_COUNT * 2 * NUMBER_ROOM], *end = text;
        for (unsigned column = 0; column < count; column++)
            if (counts.of[quantities[column]])
                end = put_number(put_number(end, column, 10, ':'), counts.of[quantities[column]],
                                 10, ' ');
        write_row(&rows, text, end);
    }
    close_table(&rows);
}

void tables_write(FILE *file, const struct profile *profile) {
    fputs("{\n", file);
    struct array names = open_array(file, 2, "names");
    for (size_t i = 1; i < profile->names.count; i++)
        write_name(&names, profile->names.items[i]);
    close_array(&names);
    write_tallies(file, profile);
    for (enum table_id table = TABLE_FIRST_NUMERIC; table < TABLE_COUNT; table++)
        if (schema_row_count(profile, table) > schema[table].fixed_rows)
            write_table(file, profile, table);
    fputs("\n }", file);
}
