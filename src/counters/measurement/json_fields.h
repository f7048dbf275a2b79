// Fields of the JSON objects that hold measured numbers, where NAN and NULL stand for null.
#pragma once

#include "counters/measurement/measurement.h"

#include <jansson.h>

json_t *text_to_json(const char *text);
json_t *address_to_json(uint64_t address);
uint64_t address_from_json(const json_t *json);

void field_set_text(json_t *object, const char *key, const char *text);
void field_set_real(json_t *object, const char *key, double value);
// Rounds to an integer.
void field_set_count(json_t *object, const char *key, double value);
// Sets `key`, "low" and "high".
void field_set_estimate(json_t *object, const char *key, struct estimate estimate, bool as_count);

// The caller frees these two.
char *text_from_json(const json_t *json);
char *field_text(const json_t *object, const char *key);
double field_real(const json_t *object, const char *key);
// 0 if it is absent or negative.
uint64_t field_count(const json_t *object, const char *key);
// An interval that is absent, or does not hold its value, has no width.
struct estimate field_estimate(const json_t *object, const char *key);
// Finds the value below `count` whose name the field holds.
bool field_choice(const json_t *object, const char *key, const char *(*name)(unsigned),
                  unsigned count, unsigned *value, struct error *error);
