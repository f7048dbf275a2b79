#include "counters/measurement/json_fields.h"

#include "base/text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const double largest_count = 9e18;

json_t *text_to_json(const char *text) {
    if (!text)
        return json_null();
    char *printable = text_printable(text);
    json_t *json = json_string(printable);
    free(printable);
    return json;
}

json_t *address_to_json(uint64_t address) {
    return json_sprintf("0x%" PRIx64, address);
}

uint64_t address_from_json(const json_t *json) {
    return json_is_string(json) ? strtoull(json_string_value(json), NULL, 16) : 0;
}

void field_set_text(json_t *object, const char *key, const char *text) {
    json_object_set_new(object, key, text_to_json(text));
}

void field_set_real(json_t *object, const char *key, double value) {
    json_object_set_new(object, key, isfinite(value) ? json_real(value) : json_null());
}

void field_set_count(json_t *object, const char *key, double value) {
    json_object_set_new(object, key,
                        fabs(value) < largest_count ? json_integer(llround(value)) : json_null());
}

void field_set_estimate(json_t *object, const char *key, struct estimate estimate, bool as_count) {
    void (*set)(json_t *, const char *, double) = as_count ? field_set_count : field_set_real;
    set(object, key, estimate.value);
    set(object, "low", estimate.low);
    set(object, "high", estimate.high);
}

char *text_from_json(const json_t *json) {
    return json_is_string(json) ? text_raw(json_string_value(json)) : NULL;
}

char *field_text(const json_t *object, const char *key) {
    return text_from_json(json_object_get(object, key));
}

double field_real(const json_t *object, const char *key) {
    const json_t *json = json_object_get(object, key);
    double value = json_number_value(json);
    return json_is_number(json) && fabs(value) < largest_count ? value : NAN;
}

uint64_t field_count(const json_t *object, const char *key) {
    json_int_t count = json_integer_value(json_object_get(object, key));
    return count > 0 ? (uint64_t)count : 0;
}

struct estimate field_estimate(const json_t *object, const char *key) {
    struct estimate estimate = {field_real(object, key), field_real(object, "low"),
                                field_real(object, "high")};
    if (!(estimate.low <= estimate.value && estimate.value <= estimate.high))
        estimate.low = estimate.high = estimate.value;
    return estimate;
}

bool field_choice(const json_t *object, const char *key, const char *(*name)(unsigned),
                  unsigned count, unsigned *value, struct error *error) {
    const char *text = json_string_value(json_object_get(object, key));
    for (*value = 0; text && *value < count; ++*value)
        if (strcmp(text, name(*value)) == 0)
            return true;
    return error_set(error, "its \"%s\" is missing or unknown", key);
}
