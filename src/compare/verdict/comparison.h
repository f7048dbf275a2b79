// The outcome of a cross-check: rows that set a simulated number beside a measured one.
#pragma once

#include "base/number.h"
#include "counters/measurement/measurement.h"

enum verdict {
    VERDICT_AGREES,
    VERDICT_DIVERGES,
    VERDICT_EXPLAINED,
    VERDICT_INCONCLUSIVE,
    VERDICT_MEASURED_ONLY,
    VERDICT_UNAVAILABLE,
    VERDICT_COUNT,
};

enum place_kind {
    PLACE_TOTAL,
    PLACE_FUNCTION,
    PLACE_LINE,
    PLACE_INSTRUCTION,
    PLACE_DATA,
    PLACE_COUNT,
};

// A number that is absent is NAN, and a text that is absent is NULL.
struct comparison_row {
    char *event;
    enum evidence evidence;
    char *metric; // or a sum of metrics, such as "loads+stores"
    char *cpu;    // whose meaning of the event this is, when several are shown
    enum place_kind place;
    char *name;       // of the place, unless that is the total
    uint64_t address; // of an instruction or a data word, at run time
    bool is_share;    // the numbers are shares from 0 to 1, and not counts
    double simulated;
    struct estimate measured;
    double tolerance; // as a share of the simulated number; in a row of shares, their distance
    enum verdict verdict;
    char *effect; // that explains the row, and the simulated number with it applied
    double adjusted;
    char *reason;
};

// All zeroes is an empty one.
struct comparison {
    VECTOR(struct comparison_row) rows;
};

const char *verdict_name(enum verdict verdict);
const char *place_kind_name(enum place_kind kind);

// Appends a row on the total that has no numbers yet, and so is unavailable.
struct comparison_row *comparison_add(struct comparison *comparison, const char *event,
                                      enum evidence evidence, const char *metric);
// Appends to the row's reason, after a semicolon if it has one.
void comparison_row_explain(struct comparison_row *row, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
// How far from this simulated number the row's measurement may lie.
static inline double comparison_row_margin(const struct comparison_row *row, double simulated) {
    return row->is_share ? row->tolerance : simulated * row->tolerance;
}

// Whether it is about the share of timed loads that missed a level.
static inline bool comparison_row_is_timed(const struct comparison_row *row) {
    return row->evidence == EVIDENCE_TIMING && row->is_share && row->metric;
}

// As in 1,234 or 12.5%, by the row's unit.
struct numeral comparison_row_numeral(const struct comparison_row *row, double value);
size_t comparison_count(const struct comparison *comparison, enum verdict verdict);
void comparison_free(struct comparison *comparison);
