// Checks the trace against the CPU's debug registers, which count exactly and need no PMU.
#pragma once

#include "compare/verdict/comparison.h"
#include "counters/events/event.h"
#include "driver/simulate.h"

enum {
    WATCH_CANDIDATES = 16, // for sim_options
    WATCH_LIMIT = 5000,
};

struct target {
    enum place_kind place; // an instruction or a data word
    char *name;
    uint64_t address;
    uint64_t simulated; // executions, or instructions that touch the word
};

struct targets {
    VECTOR(struct target) list;
};

// Takes the busiest instruction that the time budget allows in each of the hottest functions, and
// the busiest of the watched words.
struct targets targets_choose(const struct simulation *simulation);
struct event target_event(const struct target *target);
// As in "main+0x1c". The caller frees it.
char *target_name_instruction(const struct profile *profile, const struct profile_site *site);
// What a simulation counted there.
uint64_t target_count_in(const struct target *target, const struct sim_result *result);
void targets_free(struct targets *targets);

// Adds the row for a target. A count that varies between runs is inconclusive.
struct comparison_row *compare_target(const struct target *target,
                                      const struct measured_event *event,
                                      struct comparison *comparison);
// Adds a row for each breakpoint in the measurement that has none yet. Executions are looked up
// in the profile.
void compare_other_breakpoints(const struct profile *profile, const struct measurement *measurement,
                               struct comparison *comparison);
