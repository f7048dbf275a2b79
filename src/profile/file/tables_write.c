#include "profile/file/result.h"
#include "profile/file/schema.h"
#include "profile/file/tables.h"

enum {
    NUMBER_ROOM = 24,
    ROWS_IN_STRING = 32,
};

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

static void append_row(json_t *rows, const char *text, const char *end) {
    json_array_append_new(rows,
                          json_stringn_nocheck(text, end > text ? (size_t)(end - text) - 1 : 0));
}

static size_t fields_to_write(const struct schema_field *fields, const void *row,
                              const void *above) {
    size_t count = 1;
    for (size_t i = 1; fields[i].name; i++)
        if (!above || schema_get(row, &fields[i]) != schema_get(above, &fields[i]))
            count = i + 1;
    return count;
}

// `above` is the row before it in the same string, or NULL.
static char *put_row(char *at, const struct schema_field *fields, const void *row,
                     const void *above) {
    for (size_t i = 0, count = fields_to_write(fields, row, above); i < count; i++) {
        uint64_t value = schema_get(row, &fields[i]);
        uint64_t step = above ? value - schema_get(above, &fields[i]) : UINT64_MAX;
        char after = i + 1 < count ? ' ' : ';';
        if (!fields[i].hex) {
            at = put_number(at, value, 10, after);
        } else if (step <= UINT16_MAX) {
            *at++ = '+';
            at = put_number(at, step, 10, after);
        } else {
            at = put_number(at, value, 16, after);
        }
    }
    return at;
}

static json_t *table_to_json(const struct profile *profile, enum table_id table) {
    const struct schema_field *fields = schema[table].fields;
    json_t *columns = json_array(), *rows = json_array();
    for (const struct schema_field *field = fields; field->name; field++)
        json_array_append_new(columns, json_string(field->name));
    size_t count = schema_row_count(profile, table);
    for (size_t first = schema[table].fixed_rows; first < count; first += ROWS_IN_STRING) {
        char text[ROWS_IN_STRING * SCHEMA_MAX_FIELDS * NUMBER_ROOM], *end = text;
        for (size_t i = first; i < count && i < first + ROWS_IN_STRING; i++)
            end = put_row(end, fields, schema_row(profile, table, i),
                          i > first ? schema_row(profile, table, i - 1) : NULL);
        append_row(rows, text, end);
    }
    return json_pack("{so so}", "columns", columns, "rows", rows);
}

static json_t *tallies_to_json(const struct profile *profile) {
    json_t *columns = json_array(), *rows = json_array();
    unsigned quantities[QUANTITY_COUNT], count = 0;
    for (unsigned quantity = 0; quantity < QUANTITY_COUNT; quantity++) {
        if (profile->has[quantity]) {
            quantities[count++] = quantity;
            json_array_append_new(columns, result_string(profile_quantity_name(profile, quantity)));
        }
    }
    for (uint32_t tally = 1; tally < tally_store_count(&profile->tallies); tally++) {
        struct counts counts = {{0}};
        tally_add_to(&profile->tallies, tally, &counts);
        char text[QUANTITY_COUNT * 2 * NUMBER_ROOM], *end = text;
        for (unsigned column = 0; column < count; column++)
            if (counts.of[quantities[column]])
                end = put_number(put_number(end, column, 10, ':'), counts.of[quantities[column]],
                                 10, ' ');
        append_row(rows, text, end);
    }
    return json_pack("{so so}", "columns", columns, "rows", rows);
}

json_t *tables_to_json(const struct profile *profile) {
    json_t *names = json_array();
    for (size_t i = 1; i < profile->names.count; i++)
        json_array_append_new(names, result_string(profile->names.items[i]));
    json_t *json = json_pack("{so so}", "names", names, "tallies", tallies_to_json(profile));
    for (enum table_id table = TABLE_FIRST_NUMERIC; table < TABLE_COUNT; table++)
        if (schema_row_count(profile, table) > schema[table].fixed_rows)
            json_object_set_new(json, schema[table].name, table_to_json(profile, table));
    return json;
}
