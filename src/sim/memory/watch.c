#include "sim/memory/watch.h"

#include "sim/model/addresses.h"

enum {
    MAX_WORDS = 64,
    WORD_BYTES = 8,
    PAGE_HASHES = 1021,
    // Accesses to the rest of the line are slow too, so they have a limit as well.
    VISITS_FOR_EACH_HIT = 16,
};

struct watches {
    struct sim_watch words[MAX_WORDS];
    uint64_t visits[MAX_WORDS];
    uint64_t active, all;          // a bit for each word
    uint64_t of_page[PAGE_HASHES]; // the active words that a page may hold
    uint64_t limit, offers;
    unsigned line_shift;
};

struct watches *watches_new(uint32_t words, uint64_t limit, unsigned line_shift) {
    struct watches *watches = memory_new(1, sizeof *watches);
    watches->all = words < MAX_WORDS ? ((uint64_t)1 << words) - 1 : UINT64_MAX;
    watches->limit = limit ? limit : UINT32_MAX;
    watches->line_shift = line_shift < 3 ? 3 : line_shift;
    return watches;
}

#define EACH_BIT(bits, rest) for (uint64_t rest = (bits); rest; rest &= rest - 1) // NOLINT

void watches_finish(struct watches *watches, struct sim_result *result) {
    EACH_BIT(watches->active, rest) {
        vector_push(&result->watches, watches->words[__builtin_ctzll(rest)]);
    }
    free(watches);
}

static size_t page_hash(uint64_t address) {
    return (uint32_t)(address >> SMALL_PAGE_SHIFT) % PAGE_HASHES;
}

static int least_hit(const struct watches *watches) {
    int least = 0;
    EACH_BIT(watches->active, rest) {
        if (watches->words[__builtin_ctzll(rest)].hits < watches->words[least].hits)
            least = __builtin_ctzll(rest);
    }
    return least;
}

// The first pages are the loader's, so later ones may displace the dullest word, ever more rarely.
// The access at hand has not been counted yet, so a word with no hits is not dull but new.
void watch_offer(struct watches *watches, uint64_t address) {
    uint64_t vacant = watches->all & ~watches->active, offer = ++watches->offers;
    if (!vacant && offer % ((uint64_t)1 << number_log2(offer / 64 + 1)))
        return;
    int index = vacant ? __builtin_ctzll(vacant) : least_hit(watches);
    if (!vacant && !watches->words[index].hits)
        return;
    watch_abandon(watches, (uint64_t)1 << index);
    watches->words[index] = (struct sim_watch){.address = address / WORD_BYTES * WORD_BYTES};
    watches->visits[index] = 0;
    watches->active |= (uint64_t)1 << index;
    watches->of_page[page_hash(address)] |= (uint64_t)1 << index;
}

bool watch_covers(struct watches *watches, uint64_t address) {
    EACH_BIT(watches->of_page[page_hash(address)], rest) {
        int index = __builtin_ctzll(rest);
        if ((watches->words[index].address ^ address) >> watches->line_shift)
            continue;
        if (++watches->visits[index] / VISITS_FOR_EACH_HIT <= watches->limit)
            return true;
        watch_abandon(watches, (uint64_t)1 << index);
    }
    return false;
}

uint64_t watch_touched(const struct watches *watches, uint64_t address, uint64_t size) {
    uint64_t near = size > SMALL_PAGE ? watches->active
                                      : watches->of_page[page_hash(address)] |
                                            watches->of_page[page_hash(address + size - 1)];
    uint64_t touched = 0;
    EACH_BIT(near, rest) {
        uint64_t word = watches->words[__builtin_ctzll(rest)].address;
        if (word - address < size || address - word < WORD_BYTES)
            touched |= rest & -rest;
    }
    return touched;
}

void watch_hit(struct watches *watches, uint64_t words, const struct stream_site *site) {
    EACH_BIT(words, rest) {
        struct sim_watch *word = &watches->words[__builtin_ctzll(rest)];
        if (!word->hits)
            word->site = *site;
        if (++word->hits > watches->limit)
            watch_abandon(watches, rest & -rest);
    }
}

void watch_abandon(struct watches *watches, uint64_t words) {
    EACH_BIT(words & watches->active, rest) {
        watches->of_page[page_hash(watches->words[__builtin_ctzll(rest)].address)] &= ~words;
    }
    watches->active &= ~words;
}

bool watches_have_begun(const struct watches *watches) {
    return watches->offers;
}
