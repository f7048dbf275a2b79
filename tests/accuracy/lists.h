// Reads the lists in a result file of `accuracy`.
#pragma once

#include "support/tool.h"

#include <jansson.h>

// The list lasts until the test program ends.
json_t *saved_list(const char *path, const char *list);
// The first row whose `key` is `text`.
json_t *row_with(json_t *list, const char *key, const char *text);
double number_in(const json_t *row, const char *key);
const char *text_in(const json_t *row, const char *key);

#define assert_between(value, low, high)                                                           \
    ((value) >= (low) && (value) <= (high)                                                         \
         ? (void)0                                                                                 \
         : fail_because("%s is %g, not from %g to %g", #value, (double)(value), (double)(low),     \
                        (double)(high)))
#define assert_near(value, expected, reach)                                                        \
    assert_between(value, (expected) - (reach), (expected) + (reach))
