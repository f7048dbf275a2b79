// One --vary: a key and its values.
#pragma once

#include "base/vector.h"
#include "plots/chart.h"

enum {
    SWEEP_MAX_VALUES = 256,
    SWEEP_MAX_DOUBLINGS = 30,
};

struct axis_value {
    char *text;    // as the machine or the program gets it
    double number; // NAN if it is a word
    bool listed;   // not from a range
};

struct axis {
    char *key;
    bool sets_machine, sets_arguments;
    bool sets_quantum; // the one key that changes the stream, and so needs a run for each value
    bool in_bytes;
    VECTOR(struct axis_value) values;
};

// Reads "KEY=a,b,c" or "KEY=4K..1M". Free the axis even if this fails.
bool axis_parse(struct axis *axis, const char *text, char *const *argv, struct error *error);
void axis_free(struct axis *axis);

// `word` with each {KEY} replaced. The caller frees it.
char *axis_substitute(const struct axis *axis, const struct axis_value *value, const char *word);
// The first value of a list, or else of a range, that people see with a unit such as K; or NULL.
const struct axis_value *axis_value_with_unit(const struct axis *axis, bool listed);
// The scale that suits the values.
enum chart_axis axis_scale(const struct axis *axis);
// The value for people: 32K, where a script gets 32768. The caller frees it.
char *axis_label(const struct axis *axis, const struct axis_value *value);
