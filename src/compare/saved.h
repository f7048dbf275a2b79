// Compares a saved simulation with a saved measurement, or with the output of `perf stat` or
// `perf script`.
#pragma once

#include "compare/totals/totals.h"
#include "profile/script/sites.h"

// All zeroes is an empty one.
struct saved_comparison {
    json_t *result; // the simulation's, with the measurement and the comparison in it
    struct profile *profile;
    bool profile_changed; // so that the one in `result` is out of date
    struct what_if what_if;
    struct measurement measurement;
    struct comparison comparison;
    const struct cpu *cpu; // whose meanings were used; NULL for each known meaning
    char *other_command;   // what perf says that it ran, if that seems to be something else
    bool is_script;
    struct script_notes notes;
};

// `cpu` may be NULL. The caller frees `saved`, even after a failure.
bool compare_saved(const char *simulated_path, const char *measured_path, const struct cpu *cpu,
                   struct saved_comparison *saved, struct error *error);
void saved_comparison_free(struct saved_comparison *saved);
