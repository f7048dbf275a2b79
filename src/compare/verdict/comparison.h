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
    double tolerance; // see comparison_row_limits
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

struct tolerated {
    double least, most;
};

// Where the row's measurement may lie, for this simulated number. The tolerance is a share of that
// number, or in a row of shares a distance. A time may be off by a factor of 1 + tolerance.
struct tolerated comparison_row_limits(const struct comparison_row *row, double simulated);
// Whether its simulated number is an estimate of time, in ns.
bool comparison_row_is_estimate(const struct comparison_row *row);

// Whether it is about the share of timed loads that missed a level.
static inline bool comparison_row_is_timed(const struct comparison_row *row) {
    return row->evidence == EVIDENCE_TIMING && row->is_share && row->metric;
}

// As in 1,234 or 12.5%, by the row's unit.
struct numeral comparison_row_numeral(const struct comparison_row *row, double value);
size_t comparison_count(const struct comparison *comparison, enum verdict verdict);
void comparison_free(struct comparison *comparison);
