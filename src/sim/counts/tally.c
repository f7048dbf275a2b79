#include "sim/counts/tally.h"

enum {
    LAST_WORD = COUNTERS / TALLY_WORD_COUNTERS - 1
};

static uint64_t counter_bits(unsigned word) {
    return word < LAST_WORD ? UINT64_MAX : UINT64_MAX >> 8;
}

static uint64_t key_of(uint32_t tally, unsigned word) {
    return (uint64_t)tally * COUNTERS + word;
}

static uint64_t *spill_of(struct tallies *tallies, uint32_t tally, unsigned word) {
    uint64_t number = map_get(&tallies->spill_of_word, key_of(tally, word));
    if (!number) {
        vector_push(&tallies->spills, (struct tally_spill){0});
        number = tallies->spills.count;
        map_set(&tallies->spill_of_word, key_of(tally, word), number);
    }
    return tallies->spills.items[number - 1].count;
}

void tallies_init(struct tallies *tallies) {
    *tallies = (struct tallies){0};
    tally_new(tallies);
}

void tallies_free(struct tallies *tallies) {
    vector_free(&tallies->small);
    vector_free(&tallies->spills);
    map_free(&tallies->spill_of_word);
}

uint32_t tally_new(struct tallies *tallies) {
    vector_push(&tallies->small, (struct tally){0});
    return (uint32_t)(tallies->small.count - 1);
}

// The last byte of a tally is no counter: it has a bit for each word that has spilled, but the last
// word's is left out, since that bit would look like an overflow.
static uint64_t spilled_bit(unsigned word) {
    return word < LAST_WORD ? (uint64_t)1 << (56 + word) : 0;
}

void tally_spill(struct tallies *tallies, uint32_t tally, unsigned word) {
    uint64_t *words = tallies->small.items[tally].words;
    uint64_t amounts = words[word] & counter_bits(word);
    tally_unpack(amounts, spill_of(tallies, tally, word));
    words[word] -= amounts;
    words[LAST_WORD] |= spilled_bit(word);
}

void tally_add(struct tallies *tallies, uint32_t tally, unsigned counter, uint64_t amount) {
    unsigned word = counter / TALLY_WORD_COUNTERS;
    if (amount < 128) {
        tally_add_word(tallies, tally, word, amount * tally_one(counter));
        return;
    }
    spill_of(tallies, tally, word)[counter % TALLY_WORD_COUNTERS] += amount;
    tallies->small.items[tally].words[LAST_WORD] |= spilled_bit(word);
}

void tally_read(const struct tallies *tallies, uint32_t tally, struct counters *sum) {
    const uint64_t *words = tallies->small.items[tally].words;
    for (unsigned word = 0; word <= LAST_WORD; word++) {
        uint64_t *counts = sum->count + word * TALLY_WORD_COUNTERS;
        tally_unpack(words[word] & counter_bits(word), counts);
        if (word < LAST_WORD && !(words[LAST_WORD] & spilled_bit(word)))
            continue;
        uint64_t number = map_get(&tallies->spill_of_word, key_of(tally, word));
        for (unsigned i = 0; number && i < TALLY_WORD_COUNTERS; i++)
            counts[i] += tallies->spills.items[number - 1].count[i];
    }
}

void tally_merge(struct tallies *tallies, uint32_t into, uint32_t from) {
    struct counters counters = {0};
    tally_read(tallies, from, &counters);
    for (unsigned counter = 0; counter < COUNTERS; counter++)
        if (counters.count[counter])
            tally_add(tallies, into, counter, counters.count[counter]);
}
