#include "compare/verdict/comparison_json.h"

#include "counters/measurement/json_fields.h"
#include "counters/measurement/measurement_json.h"

#include <string.h>

static const char *verdict_word(unsigned value) {
    return verdict_name(value);
}

static const char *place_word(unsigned value) {
    return place_kind_name(value);
}

static json_t *place_to_json(const struct comparison_row *row) {
    json_t *json = json_pack("{ss}", "kind", place_kind_name(row->place));
    if (row->name)
        field_set_text(json, "name", row->name);
    if (row->address)
        json_object_set_new(json, "address", address_to_json(row->address));
    return json;
}

static json_t *row_to_json(const struct comparison_row *row) {
    void (*set_number)(json_t *, const char *, double) =
        row->is_share ? field_set_real : field_set_count;
    json_t *json = json_object();
    field_set_text(json, "event", row->event);
    field_set_text(json, "evidence", evidence_name(row->evidence));
    field_set_text(json, "metric", row->metric);
    if (row->cpu)
        field_set_text(json, "cpu", row->cpu);
    json_object_set_new(json, "where", place_to_json(row));
    field_set_text(json, "unit", row->is_share ? "share" : "count");
    set_number(json, "simulated", row->simulated);
    if (comparison_row_is_estimate(row))
        json_object_set_new(json, "estimated", json_true());
    field_set_estimate(json, "measured", row->measured, !row->is_share);
    field_set_real(json, "tolerance", row->tolerance);
    field_set_text(json, "verdict", verdict_name(row->verdict));
    field_set_text(json, "effect", row->effect);
    set_number(json, "adjusted", row->adjusted);
    field_set_text(json, "reason", row->reason);
    return json;
}

json_t *comparison_to_json(const struct comparison *comparison) {
    json_t *json = json_array();
    vector_each (row, &comparison->rows)
        json_array_append_new(json, row_to_json(row));
    return json;
}

static bool row_from_json(const json_t *json, struct comparison_row *row, struct error *error) {
    const json_t *where = json_object_get(json, "where");
    const char *unit = json_string_value(json_object_get(json, "unit"));
    *row = (struct comparison_row){.event = field_text(json, "event"),
                                   .metric = field_text(json, "metric"),
                                   .cpu = field_text(json, "cpu"),
                                   .name = field_text(where, "name"),
                                   .address = address_from_json(json_object_get(where, "address")),
                                   .is_share = unit && strcmp(unit, "share") == 0,
                                   .simulated = field_real(json, "simulated"),
                                   .measured = field_estimate(json, "measured"),
                                   .tolerance = field_real(json, "tolerance"),
                                   .effect = field_text(json, "effect"),
                                   .adjusted = field_real(json, "adjusted"),
                                   .reason = field_text(json, "reason")};
    unsigned verdict, place;
    if (!row->event)
        return error_set(error, "it names no event");
    if (!evidence_from_json(json, &row->evidence, error) ||
        !field_choice(json, "verdict", verdict_word, VERDICT_COUNT, &verdict, error) ||
        !field_choice(where, "kind", place_word, PLACE_COUNT, &place, error))
        return false;
    row->verdict = verdict;
    row->place = place;
    return row->name || row->place == PLACE_TOTAL || error_set(error, "its place has no name");
}

bool comparison_from_json(const json_t *json, struct comparison *comparison, struct error *error) {
    *comparison = (struct comparison){0};
    if (!json_is_array(json))
        return error_set(error, "\"comparison\" is not a list");
    for (size_t i = 0; i < json_array_size(json); i++)
        if (!row_from_json(json_array_get(json, i),
                           vector_push(&comparison->rows, (struct comparison_row){0}), error))
            return error_prefix(error, "row %zu of the comparison", i + 1);
    return true;
}
