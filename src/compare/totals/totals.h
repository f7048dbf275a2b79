// Sets each counted event beside the total of what it counts on the measured CPU.
#pragma once

#include "compare/verdict/comparison.h"
#include "driver/what_if.h"

struct sides {
    const struct profile *profile;
    const struct what_if *what_if;
    const struct measurement *measurement;
    const struct cpu *cpu; // NULL shows each meaning that is known
};

// Adds a row for each event but breakpoints and timed loads, and explains those that a tried effect
// explains. Gives the effects that could move the rows that still diverge.
unsigned compare_totals(const struct sides *sides, struct comparison *comparison);

// The value of a metric, or of a sum such as "loads+stores" or "loads-l1d.read_misses". NAN if the
// profile lacks a part.
double metric_sum(const char *names, const struct profile *profile, const uint64_t *counts);
