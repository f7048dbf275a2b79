#include "sim/memory/watch.h"

enum {
    MAX_WORDS = 64,
    WORD_BYTES = 8,
    PAGE_SHIFT = 12,
    // Accesses to the rest of the line are slow too, so they have a limit as well.
    VISITS_FOR_EACH_HIT = 16,
};

struct watches {
    struct sim_watch words[MAX_WORDS];
    uint64_t visits[MAX_WORDS];
    uint64_t active, all; // a bit for each word
    uint64_t pages;       // a bit for each page number modulo 64 that may hold an active word
    uint64_t limit, offers;
    bool ended;
};

struct watches *watches_new(const struct sim_options *options) {
    struct watches *watches = memory_new(1, sizeof *watches);
    watches->all =
        options->watch_words < MAX_WORDS ? ((uint64_t)1 << options->watch_words) - 1 : UINT64_MAX;
    watches->limit = options->watch_limit ? options->watch_limit : UINT32_MAX;
    return watches;
}

#define EACH_BIT(bits, rest) for (uint64_t rest = (bits); rest; rest &= rest - 1) // NOLINT

void watches_finish(struct watches *watches, struct sim_result *result) {
    EACH_BIT(watches->active, rest)
    vector_push(&result->watches, watches->words[__builtin_ctzll(rest)]);
    free(watches);
}

static struct watches *watches_of(const struct core *core) {
    return core->process->number == 0 && !core->sim->watches->ended ? core->sim->watches : NULL;
}

static uint64_t page_bit(uint64_t address) {
    return (uint64_t)1 << (address >> PAGE_SHIFT) % 64;
}

static void set_active(struct watches *watches, uint64_t active) {
    watches->active = active;
    watches->pages = 0;
    EACH_BIT(active, rest)
    watches->pages |= page_bit(watches->words[__builtin_ctzll(rest)].address);
}

static int least_hit(const struct watches *watches) {
    int least = 0;
    EACH_BIT(watches->active, rest)
    if (watches->words[__builtin_ctzll(rest)].hits < watches->words[least].hits)
        least = __builtin_ctzll(rest);
    return least;
}

// The first pages are the loader's, so later ones may displace the dullest word, ever more rarely.
// The access at hand has not been counted yet, so a word with no hits is not dull but new.
void watch_offer(struct core *core, uint64_t address) {
    struct watches *watches = watches_of(core);
    if (!watches)
        return;
    uint64_t vacant = watches->all & ~watches->active, offer = ++watches->offers;
    if (!vacant && offer % ((uint64_t)1 << number_log2(offer / 64 + 1)))
        return;
    int index = vacant ? __builtin_ctzll(vacant) : least_hit(watches);
    if (!vacant && !watches->words[index].hits)
        return;
    watches->words[index] = (struct sim_watch){.address = address / WORD_BYTES * WORD_BYTES};
    watches->visits[index] = 0;
    set_active(watches, watches->active | (uint64_t)1 << index);
}

bool watch_covers(struct core *core, uint64_t address) {
    struct watches *watches = watches_of(core);
    if (!watches || !(watches->pages & page_bit(address)))
        return false;
    unsigned shift = core->sim->layout.first_shift[SIDE_DATA];
    EACH_BIT(watches->active, rest) {
        int index = __builtin_ctzll(rest);
        if ((watches->words[index].address ^ address) >> (shift < 3 ? 3 : shift))
            continue;
        if (++watches->visits[index] / VISITS_FOR_EACH_HIT <= watches->limit)
            return true;
        watch_abandon(core, (uint64_t)1 << index);
    }
    return false;
}

bool watch_is_in_page(const struct core *core, uint64_t address) {
    return watch_touched(core, address >> PAGE_SHIFT << PAGE_SHIFT, 1 << PAGE_SHIFT);
}

uint64_t watch_touched(const struct core *core, uint64_t address, uint64_t size) {
    const struct watches *watches = watches_of(core);
    if (!watches || (size <= 1 << PAGE_SHIFT &&
                     !(watches->pages & (page_bit(address) | page_bit(address + size - 1)))))
        return 0;
    uint64_t touched = 0;
    EACH_BIT(watches->active, rest) {
        uint64_t word = watches->words[__builtin_ctzll(rest)].address;
        if (word - address < size || address - word < WORD_BYTES)
            touched |= rest & -rest;
    }
    return touched;
}

void watch_hit(struct core *core, uint64_t words, const struct stream_site *site) {
    struct watches *watches = core->sim->watches;
    EACH_BIT(words, rest) {
        struct sim_watch *word = &watches->words[__builtin_ctzll(rest)];
        if (!word->hits)
            word->site = *site;
        if (++word->hits > watches->limit)
            watch_abandon(core, rest & -rest);
    }
}

void watch_abandon(struct core *core, uint64_t words) {
    if (words)
        set_active(core->sim->watches, core->sim->watches->active & ~words);
}

void watch_exec(struct core *core) {
    struct watches *watches = watches_of(core);
    if (watches && watches->offers)
        watches->ended = true;
}
