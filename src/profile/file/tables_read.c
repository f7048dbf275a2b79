#include "profile/file/schema.h"
#include "profile/file/tables.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

enum {
    MAX_COLUMNS = 256,
    IGNORED = QUANTITY_COUNT, // a column from a later release
};

// Reads a number, in decimal or with 0x, and the spaces before it.
static bool take_number(const char **text, uint64_t *value) {
    while (**text == ' ')
        (*text)++;
    if (!isdigit((unsigned char)**text))
        return false;
    errno = 0;
    *value = strtoull(*text, (char **)text, (*text)[1] == 'x' ? 16 : 10);
    return errno == 0;
}

static const char *column_name(const json_t *columns, size_t index) {
    const char *name = json_string_value(json_array_get(columns, index));
    return name ? name : "";
}

static bool read_names(const json_t *names, struct profile *profile, struct error *error) {
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        if (!name)
            return error_set(error, "name %zu is not a string", i + 1);
        vector_push(&profile->names, string_copy(name));
    }
    return true;
}

static unsigned quantity_named(struct profile *profile, const char *name) {
    enum metric metric;
    if (metric_find(name, &metric))
        return metric;
    if (strncmp(name, "samples.", 8) != 0 || profile->sampled.count == MAX_SAMPLED_EVENTS)
        return IGNORED;
    unsigned quantity = QUANTITY_FIRST_SAMPLED + (unsigned)profile->sampled.count;
    vector_push(&profile->sampled, string_copy(name));
    profile->has[quantity] = true;
    return quantity;
}

static bool read_tally(const char *text, const unsigned *quantities, size_t count,
                       struct counts *counts) {
    while (*text) {
        uint64_t column, value;
        if (!take_number(&text, &column) || column >= count || *text++ != ':' ||
            !take_number(&text, &value) || value > TALLY_MAX_VALUE)
            return false;
        if (quantities[column] != IGNORED)
            counts->of[quantities[column]] = value;
    }
    return true;
}

static bool read_tallies(const json_t *json, struct profile *profile, struct error *error) {
    const json_t *columns = json_object_get(json, "columns"), *rows = json_object_get(json, "rows");
    size_t count = json_array_size(columns);
    if (count > MAX_COLUMNS)
        return error_set(error, "the tallies have more than %d columns", MAX_COLUMNS);
    unsigned quantities[MAX_COLUMNS];
    for (size_t i = 0; i < count; i++)
        quantities[i] = quantity_named(profile, column_name(columns, i));
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const char *text = json_string_value(json_array_get(rows, i));
        struct counts counts = {{0}};
        if (!text || !read_tally(text, quantities, count, &counts))
            return error_set(error, "row %zu of the tallies is malformed", i + 1);
        tally_append(&profile->tallies, &counts);
    }
    return true;
}

static const struct schema_field *field_named(enum table_id table, const char *name) {
    for (const struct schema_field *field = schema[table].fields; field->name; field++)
        if (strcmp(field->name, name) == 0)
            return field;
    return NULL;
}

// A table as it is being read.
struct reading_table {
    enum table_id table;
    size_t column_count;
    const struct schema_field *fields[MAX_COLUMNS]; // NULL for an unknown column
    uint64_t values[MAX_COLUMNS];                   // of the latest row
};

// A row after the first in a string may leave out its last values, or give one as a step.
static bool take_values(struct reading_table *reading, const char **text, bool first) {
    size_t count = 0;
    for (; **text && **text != ';'; count++) {
        *text += count > 0 && **text == ' ';
        bool step = !first && **text == '+';
        *text += step;
        uint64_t value;
        if (count == reading->column_count || !take_number(text, &value))
            return false;
        reading->values[count] = value + (step ? reading->values[count] : 0);
    }
    return first ? count == reading->column_count : count > 0;
}

static bool fill_row(const struct reading_table *reading, void *row) {
    for (size_t i = 0; i < reading->column_count; i++) {
        const struct schema_field *field = reading->fields[i];
        if (field && field->size < sizeof(uint64_t) && reading->values[i] > UINT32_MAX)
            return false;
        if (field)
            schema_set(row, field, reading->values[i]);
    }
    return true;
}

// For the newest row of a table.
static bool indices_hold(const struct profile *profile, enum table_id table, const void *row) {
    for (const struct schema_field *field = schema[table].fields; field->name; field++)
        if (field->target != TABLE_NONE &&
            schema_get(row, field) >=
                schema_row_count(profile, field->target) - (field->target == table))
            return false;
    return true;
}

static bool read_rows(struct reading_table *reading, const char *text, struct profile *profile,
                      struct error *error) {
    const struct schema_table *table = &schema[reading->table];
    for (bool first = true; first || *text++ == ';'; first = false) {
        void *row = schema_add_row(profile, reading->table);
        size_t number = schema_row_count(profile, reading->table) - table->fixed_rows;
        if (!text || !take_values(reading, &text, first) || !fill_row(reading, row))
            return error_set(error, "row %zu of the %s is malformed", number, table->name);
        if (!indices_hold(profile, reading->table, row))
            return error_set(error, "row %zu of the %s refers to a row that is not there", number,
                             table->name);
    }
    return true;
}

static bool read_table(const json_t *json, enum table_id table, struct profile *profile,
                       struct error *error) {
    const json_t *columns = json_object_get(json, "columns"), *rows = json_object_get(json, "rows");
    struct reading_table reading = {.table = table, .column_count = json_array_size(columns)};
    if (reading.column_count > MAX_COLUMNS)
        return error_set(error, "the %s have more than %d columns", schema[table].name,
                         MAX_COLUMNS);
    for (size_t i = 0; i < reading.column_count; i++)
        reading.fields[i] = field_named(table, column_name(columns, i));
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (!read_rows(&reading, json_string_value(json_array_get(rows, i)), profile, error))
            return false;
    return true;
}

static void add_up_samples(struct profile *profile) {
    if (profile->sampled.count == 0)
        return;
    struct counts sum = {{0}};
    vector_each (site, &profile->sites)
        tally_add_to(&profile->tallies, site->tally, &sum);
    for (unsigned quantity = QUANTITY_FIRST_SAMPLED; quantity < QUANTITY_COUNT; quantity++)
        profile->totals.of[quantity] = sum.of[quantity];
    struct counts by_data = {{0}};
    vector_each (use, &profile->uses)
        tally_add_to(&profile->tallies, use->tally, &by_data);
    for (unsigned event = 0; event < MAX_SAMPLED_EVENTS; event++)
        profile->sampled_by_data[event] = by_data.of[QUANTITY_FIRST_SAMPLED + event];
}

bool tables_from_json(const json_t *json, struct profile *profile, struct error *error) {
    if (!read_names(json_object_get(json, "names"), profile, error) ||
        !read_tallies(json_object_get(json, "tallies"), profile, error))
        return false;
    for (enum table_id table = TABLE_FIRST_NUMERIC; table < TABLE_COUNT; table++)
        if (!read_table(json_object_get(json, schema[table].name), table, profile, error))
            return false;
    add_up_samples(profile);
    return true;
}
