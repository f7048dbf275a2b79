// Sets of counters, small enough to keep one for each instruction that misses.
//
// A tally holds each counter in a byte. When one passes 127, the eight that share its word move to
// a table of full-width counters, which only the few hot tallies ever need.
#pragma once

#include "base/map.h"
#include "base/vector.h"
#include "sim/counts/counter.h"

enum {
    TALLY_BIN, // takes what is not to be counted; elsewhere, 0 means "no tally yet"
    TALLY_WORD_COUNTERS = 8,
};

struct tally {
    uint64_t words[COUNTERS / TALLY_WORD_COUNTERS];
};

struct tally_spill {
    uint64_t count[TALLY_WORD_COUNTERS];
};

struct tallies {
    VECTOR(struct tally) small;
    VECTOR(struct tally_spill) spills;
    struct map spill_of_word;
};

void tallies_init(struct tallies *tallies);
void tallies_free(struct tallies *tallies);

uint32_t tally_new(struct tallies *tallies);
void tally_add(struct tallies *tallies, uint32_t tally, unsigned counter, uint64_t amount);
// Adds the tally's counts to `sum`.
void tally_read(const struct tallies *tallies, uint32_t tally, struct counters *sum);
void tally_merge(struct tallies *tallies, uint32_t into, uint32_t from);
void tally_spill(struct tallies *tallies, uint32_t tally, unsigned word);

// One for `counter`, as a part of its word.
static inline uint64_t tally_one(unsigned counter) {
    return (uint64_t)1 << 8 * (counter % TALLY_WORD_COUNTERS);
}

// No byte of `amounts` may be above 127.
static inline void tally_add_word(struct tallies *tallies, uint32_t tally, unsigned word,
                                  uint64_t amounts) {
    if (__builtin_expect(
            !!((tallies->small.items[tally].words[word] += amounts) & 0x8080808080808080), 0))
        tally_spill(tallies, tally, word);
}

// Adds each byte of `amounts` to its own full-width counter.
static inline void tally_unpack(uint64_t amounts, uint64_t *counts) {
    for (; amounts; amounts >>= 8)
        *counts++ += amounts & 0xff;
}
