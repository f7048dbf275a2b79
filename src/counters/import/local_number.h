// Numbers as any locale writes them: 1,234,567.89, 1.234.567,89, 1 234 567, 1’234’567, 12,34,567.
#pragma once

#include "base/error.h"

// What the rest of a text shows about a point and a comma, in that order.
struct number_habits {
    bool decimal[2], grouping[2];
};

// Notes what this word shows, if it is a number.
void local_number_learn(struct number_habits *habits, const char *word);
// Digit groups may also be set apart by ' or a space. A count is whole, so 1.234 is 1234 unless the
// text has decimal points elsewhere.
bool local_number_parse(const char *text, bool is_count, const struct number_habits *habits,
                        double *value, struct error *error);
