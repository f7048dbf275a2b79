#include "profile/result.h"
#include "profile/schema.h"
#include "profile/tables.h"

enum {
    NUMBER_ROOM = 24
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

static json_t *table_to_json(const struct profile *profile, enum table_id table) {
    const struct schema_field *fields = schema[table].fields;
    json_t *columns = json_array(), *rows = json_array();
    for (const struct schema_field *field = fields; field->name; field++)
        json_array_append_new(columns, json_string(field->name));
    for (size_t i = schema[table].fixed_rows; i < schema_row_count(profile, table); i++) {
        const void *row = schema_row(profile, table, i);
        char text[SCHEMA_MAX_FIELDS * NUMBER_ROOM], *end = text;
        for (const struct schema_field *field = fields; field->name; field++)
            end = field->hex ? put_number(end, schema_get(row, field), 16, ' ')
                             : put_number(end, schema_get(row, field), 10, ' ');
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
    for (enum table_id table = TABLE_FIRST_PLAIN; table < TABLE_COUNT; table++)
        if (schema_row_count(profile, table) > schema[table].fixed_rows)
            json_object_set_new(json, schema[table].name, table_to_json(profile, table));
    return json;
}
