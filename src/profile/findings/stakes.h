// What a finding costs in estimated time. In a result without times, nothing is costly or
// negligible, and nothing is written.
#pragma once

#include "profile/profile.h"

#include <stdio.h>

// In nanoseconds.
struct stake {
    uint64_t waiting;
    uint64_t faults; // of its object, where huge pages are the cure
};

// Whether these misses deserve a finding for their time, however small a share of all misses.
bool is_costly(const struct profile *profile, uint64_t misses, uint64_t waiting);
bool is_negligible(const struct profile *profile, uint64_t waiting);
// For so many lines from memory and page walks, one after another.
bool is_costly_without_overlap(const struct profile *profile, uint64_t misses, uint64_t walks);
uint64_t fault_time_of(const struct profile *profile, const struct profile_object *object);

// After the stake of harmless misses: says so, and what their object costs all the same.
void write_harmless(FILE *out, const struct profile *profile, const struct profile_object *object);

// Each writes a sentence, after a space, and gives the time to rank the finding by. The last two
// are for what the time model cannot price, so their times are guesses that are never shown.
uint64_t write_stake(FILE *out, const struct profile *profile, struct stake stake);
uint64_t write_stake_of_sharing(FILE *out, const struct profile *profile, uint64_t transfers);
uint64_t write_stake_of_splits(FILE *out, const struct profile *profile, uint64_t splits);
