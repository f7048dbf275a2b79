// Finds rows in the comparison of a result file.
#pragma once

#include "compare/verdict/comparison.h"
#include "support/tool.h"

// The comparison lasts until the next call.
const struct comparison *rows_load(const char *path);
// The first row whose event, or whose place's name, starts with `start`.
const struct comparison_row *row_named(const struct comparison *comparison, const char *start);

#define assert_verdict(row, expected)                                                              \
    ((row)->verdict == (expected) ? (void)0                                                        \
                                  : fail_because("%s is %s: %s", (row)->event,                     \
                                                 verdict_name((row)->verdict), (row)->reason))
