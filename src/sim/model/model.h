// The state of a simulation, shared by the files of sim/ and by no others.
//
// An access takes one of three ways:
//   a hint   names the slots where its line and page were last found. If both are still there, the
//            access is two new ages, and nothing else (run/hit.h, and compiled in x86_64/).
//   plain    the rest on a machine of LRU, write-back levels and no options (plain/first.h).
//   general  the rest on any other machine (model/hierarchy.c).
#pragma once

#include "sim/cache/cache.h"
#include "sim/counts/sites.h"
#include "sim/plain/quiet.h"
#include "sim/plain/recency.h"
#include "sim/plain/relay.h"
#include "sim/plain/stlb.h"
#include "sim/sim.h"

enum side {
    SIDE_DATA,
    SIDE_FETCH,
    SIDES
};

static inline enum side side_of(enum origin origin) {
    return (enum side)(origin >> 1);
}

// Slots in a core's `first`. A hint may be stale, so it is checked against the slots' keys.
struct hint {
    uint32_t line, page;
};

enum {
    HINT_BITS = 13,
    HINTS = 1 << HINT_BITS, // for each side
    // Lines lie 1.618 hints apart: neighbours stay close, and no power of two is a period.
    HINT_MULTIPLIER = 848317,
    PAGE_HINTS = 2048,
    MOST_HINTED_SLOTS = 1 << 22,
};

struct hints {
    struct hint of_line[SIDES * HINTS];
    // A page's slot alone. It saves searching a wide TLB, and when a page of code comes back to the
    // TLB, it makes the hints of all its lines good again.
    uint32_t of_page[SIDES * PAGE_HINTS];
};

enum {
    USUAL_LINE_SHIFT = 6,
    USUAL_PAGE_SHIFT = 12,
    USUAL_SLOTS = 2304 + 8,
};

// Where a cache's sets lie in a core's `first`. The base is 0 if they are not there.
struct first_sets {
    uint64_t base;
    uint32_t mask; // the number of sets, less one
    uint32_t stride;
};

// The first cache and TLB that one side of a core looks in.
struct entrance {
    struct cache *cache, *tlb;
    struct first_sets cache_sets, tlb_sets;
};

struct block_numbers {
    VECTOR(uint32_t) all;
};

// What one thread owns.
struct core {
    struct sim *sim;
    struct process *process;
    uint32_t thread;
    uint32_t tally_mask; // all ones inside the region, and outside it 0, which is TALLY_BIN
    uint64_t seat;       // its bit in the directory

    // The slots of all first-level caches and TLBs. Slot 0 matches nothing. A slot's key is the
    // virtual line or page that a hint may find there.
    struct slots first;
    struct batch_cursors cursors;    // on a plain machine, while it is the current core
    const struct quiet_pages *quiet; // its process's
    struct entrance entrances[SIDES];

    struct cache
        *caches[CACHE_LEVELS]; // NULL if absent, or below the first level of a plain machine
    struct cache *tlbs[TLB_LEVELS];
    struct recency_cache plain_l2;
    struct plain_stlb *plain_stlb;
    struct prefetcher *prefetchers[CACHE_LEVELS];

    struct counters counters;
    struct counters counters_at_leave; // what `counters` goes back to after time outside the region
    struct block_numbers unsettled;    // of the blocks that no other thread runs
    struct why_core *why;
    struct call_stack *call_stack;
    void *memory;              // in which it lies
    struct squad_core *squads; // of a fleet

    struct hints hints;
    _Alignas(64) uint64_t words[]; // room for `first`: `first_slots` words thrice, then the flags
};

// On a plain machine any line may be found by a hint, so the keys are the tags.
static inline struct slots core_plain_slots(struct core *core, size_t count) {
    uint64_t *keys = core->words + count;
    return (struct slots){keys, core->words, (uint8_t *)(core->words + 3 * count), keys};
}

// For each DTLB slot of a usual machine: a bit for each line of its page that may have a hint.
static inline uint64_t *core_hinted_lines(struct core *core) {
    return core->words + (size_t)2 * USUAL_SLOTS;
}

struct process {
    uint32_t number;
    VECTOR(struct core *) cores;
    struct cache *l3;
    struct recency_cache plain_l3;
    struct prefetcher *l3_prefetcher;
    struct directory *directory; // while it has more than one thread
    struct quiet_pages *quiet;
    struct pages *pages; // if an option needs them
    struct why_process *why;
    struct squad_process *squads; // of a fleet
};

// What follows from the machine and the options.
struct layout {
    bool plain;
    // A plain machine with 64-byte lines and 4K pages, whose first levels are split and have a
    // power of two of sets. Hints for data leave the TLB with their page, so their page needs no
    // check.
    bool usual;
    bool translated;    // caches see other addresses than the program does
    bool merge_fetches; // fetching the line that was fetched last changes nothing
    // Nor does fetching a line that is the latest of its set, in a page that is the latest of its.
    bool merge_fetches_by_set;
    enum cache_level first_level[SIDES], below[CACHE_LEVELS];
    unsigned line_shift[CACHE_LEVELS], first_shift[SIDES], page_shift;
    // On a plain machine, data that a miss replaces is passed on if it has this flag: LINE_DIRTY,
    // or LINE_VALID in the front of a fleet.
    uint8_t passed_victims;
    size_t first_slots; // in a core's `first`
};

struct thread_record {
    struct core *core; // while it lives
    uint32_t process;
    struct counters counters;
};

// On a plain machine, a lookup in one line whose hint has failed, at the age `now`. It does nothing
// and returns 0 if there is more to do than count. Under --why it returns the line's slot, and the
// caller goes on as after a hint.
typedef uint32_t shortcut(struct core *core, uint64_t address, uint32_t tally, uint64_t now);

enum shortcut_kind {
    SHORTCUT_FETCH = ORIGIN_FETCH, // and likewise the other origins
    SHORTCUT_MODIFY,               // a load, and then a store to the same place
    SHORTCUT_KINDS
};

struct sim {
    struct stream_sink sink;
    uint64_t clock;       // the latest age
    struct core *current; // the one that had the latest work
    struct sites *sites;
    struct layout layout;
    const struct path *path;
    shortcut *shortcuts[SHORTCUT_KINDS]; // or NULL
    struct relay *relay;                 // on a plain machine

    struct machine machine;
    struct sim_options options;
    uint64_t observed_counters; // a bit for each that adds to the observer's metric
    struct sim_result *result;
    uint64_t instructions;
    VECTOR(struct thread_record) threads;
    VECTOR(struct process *) processes;
    struct blocks *blocks;
    struct watches *watches;
    struct why *why;
    struct call_tree *call_tree;
    struct fleet *fleet; // if this is the front of one
};

static inline size_t hint_index(enum side side, uint64_t line) {
    return side * HINTS + ((uint32_t)line * HINT_MULTIPLIER >> (32 - HINT_BITS));
}

static inline struct hint *hint_of(struct core *core, enum side side, uint64_t line) {
    return &core->hints.of_line[hint_index(side, line)];
}

static inline size_t page_hint_index(enum side side, uint64_t page) {
    return side * PAGE_HINTS + page % PAGE_HINTS;
}

// How many of the `size` bytes at `address` lie in its line or page.
static inline uint32_t first_piece(uint64_t address, uint32_t size, unsigned shift) {
    uint64_t room = ((uint64_t)1 << shift) - (address & (((uint64_t)1 << shift) - 1));
    return size < room ? size : (uint32_t)room;
}

// How many more lines or pages than one those bytes touch.
static inline uint32_t further_pieces(uint64_t address, uint32_t size, unsigned shift) {
    return (uint32_t)(((address & (((uint64_t)1 << shift) - 1)) + size - 1) >> shift);
}

static inline void core_charge(struct core *core, uint32_t tally, unsigned counter) {
    core->counters.count[counter]++;
    tally_add_word(&core->sim->sites->tallies, tally & core->tally_mask,
                   counter / TALLY_WORD_COUNTERS, tally_one(counter));
}

static inline void core_charge_many(struct core *core, uint32_t tally, unsigned counter,
                                    uint64_t amount) {
    core->counters.count[counter] += amount;
    tally_add(&core->sim->sites->tallies, tally & core->tally_mask, counter, amount);
}
