// The samples in the output of `perf script`. The program may be absent or rebuilt here, and its
// addresses random, so code is known only as the text describes it.
#pragma once

#include "counters/measurement/measurement.h"

#include <string.h>

enum {
    PERF_SCRIPT_LONGEST_LINE = 1 << 20,
    PERF_SCRIPT_MOST_EVENTS = 1000,
    PERF_SCRIPT_DEEPEST_STACK = 1 << 16,
};

// Names are indexes into the script's `names`, and 0 where the text does not say.
struct script_place {
    uint64_t address; // at run time; but in call stacks, some versions give the offset in the file
    uint64_t offset;  // in the symbol, or SCRIPT_NO_OFFSET
    uint32_t module, symbol;
    uint32_t inlined; // the innermost function that was inlined there
    uint32_t file, line;
    uint32_t is_caller;
};

#define SCRIPT_NO_OFFSET UINT64_MAX

struct script_thread {
    uint32_t process, id, command;
    VECTOR(uint64_t) samples; // by event
};

struct script_periods {
    double squares;               // their sum
    VECTOR(uint64_t) of_accesses; // in the order of the event's
};

// All zeroes is an empty one.
struct perf_script {
    // The `offset` of a frame is an index into `places`. An event has no `events` if the text has
    // no periods.
    struct measurement measurement;
    VECTOR(struct script_periods) periods; // by event
    VECTOR(struct script_place) places;
    VECTOR(char *) names;
    VECTOR(struct script_thread) threads;
    char *command; // as the header says, or else that of the thread with the most samples
};

static inline const char *script_name(const struct perf_script *script, uint32_t name) {
    return script->names.items[name];
}
