// Seeded random machines, and streams that keep them busy: hits and misses at every level, splits,
// loops hot enough to be compiled, reps, flushes, mappings, calls and objects.
#pragma once

#include "sim/machine/machine.h"
#include "sim/stream/stream.h"

// Small, of any geometry. Only with `every_key` is anything but LRU and write-back chosen.
struct machine random_machine(uint64_t seed, bool every_key);
// With victim caches, the rules for write-backs, protocols, 1-byte lines and small pages too.
struct machine random_exercise_machine(uint64_t seed);
// With 64-byte lines, 4K pages and a power of two of sets in the first levels.
struct machine random_common_machine(uint64_t seed);

struct random_stream {
    uint64_t seed;
    unsigned rounds;
    unsigned threads; // at most, in several processes
    bool region;
    bool steady;              // the low bits of a block's slots seldom change
    unsigned further_batches; // of records in each round, with nothing between them
    bool huge;                // most of its memory is mapped and advised in ranges of 2M
};

void random_stream_play(const struct random_stream *plan, struct stream_sink *sink);

// `count`, multiplied by SIM_TRIALS if that is set, but at least 1.
uint64_t random_trials(uint64_t count);
