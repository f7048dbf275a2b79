// Counts, and a compact store for them. Most instructions have few counts that are not zero and
// share those with their neighbours, so each distinct set is stored once, as a *tally*.
#pragma once

#include "base/map.h"
#include "base/number.h"
#include "base/vector.h"
#include "sim/counts/counter.h"

// A *quantity* is a metric of the simulation, or the samples of one measured event.
enum {
    MAX_SAMPLED_EVENTS = 32,
    QUANTITY_FIRST_SAMPLED = METRIC_COUNT,
    QUANTITY_COUNT = METRIC_COUNT + MAX_SAMPLED_EVENTS,
};

// The classes of a miss, from CACHE_COLD on.
extern const char *const miss_class_names[MISS_CLASSES];

#define TALLY_MAX_VALUE (UINT64_MAX >> 8)

struct counts {
    uint64_t of[QUANTITY_COUNT];
};

// All zeroes is an empty one. Tally 0 is always the one with no counts.
struct tally_store {
    VECTOR(uint64_t) entries; // a value shifted left by 8, and its quantity
    VECTOR(size_t) ends;      // tally N is the entries from ends[N - 1] to ends[N]
    struct map by_hash;
};

// For people: a time has its unit.
struct numeral quantity_text(unsigned quantity, uint64_t value);

struct counts counts_from_metrics(const struct metrics *metrics);

// The number of the tally with these counts, which is added if it is new.
uint32_t tally_intern(struct tally_store *tallies, const struct counts *counts);
uint32_t tally_intern_metrics(struct tally_store *tallies, const struct metrics *metrics);
// The same, for a tally of another store.
uint32_t tally_copy(struct tally_store *tallies, const struct tally_store *other, uint32_t tally);
// Adds a tally without looking for an equal one.
uint32_t tally_append(struct tally_store *tallies, const struct counts *counts);
uint64_t tally_get(const struct tally_store *tallies, uint32_t tally, unsigned quantity);
void tally_add_to(const struct tally_store *tallies, uint32_t tally, struct counts *sum);
// The tally that is `tally` plus `more`.
uint32_t tally_plus(struct tally_store *tallies, uint32_t tally, const struct counts *more);
// Including tally 0.
size_t tally_store_count(const struct tally_store *tallies);
void tally_store_free(struct tally_store *tallies);
