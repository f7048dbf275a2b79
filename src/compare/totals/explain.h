// Tries the effects on rows that diverge.
#pragma once

#include "compare/verdict/comparison.h"
#include "driver/what_if.h"

struct judged_row {
    size_t index; // in the comparison
    const struct meaning *meaning;
    unsigned families;             // for which the row holds
    double adjusted[EFFECT_COUNT]; // its simulated number with each effect; NAN if not tried
};

struct judged_rows {
    struct comparison *comparison;
    VECTOR(struct judged_row) list;
};

// The value of a metric, or of a sum such as "loads+stores" or "loads-l1d.read_misses". NAN if the
// profile lacks a part.
double metric_sum(const char *names, const struct profile *profile, const uint64_t *counts);
// What an event with this meaning should count, given these totals. NAN if the profile's machine
// lacks the metric.
double meaning_predict(const struct meaning *meaning, const struct profile *profile,
                       const uint64_t *counts);

// A row is explained by an effect that makes it agree and breaks no row that agreed. Otherwise it
// says what was tried. Gives the effects that could move the rows that still diverge.
unsigned explain_rows(const struct judged_rows *rows);
// Names the effects that could move the count the way it is off, for a row that had none tried.
void explain_suspects(struct comparison_row *row, const struct meaning *meaning);
