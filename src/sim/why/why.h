// What --why adds: the class of each miss, its data object, how much of each line is used, and
// which lines threads share. The model calls these only when the option is on.
#pragma once

#include "base/ranges.h"
#include "sim/model/hierarchy.h"
#include "sim/model/level.h"

enum {
    WORD_BITS = 4, // of a note's `used`
    LINE_WORDS = 64 / WORD_BITS,
};

static inline uint64_t bits_of_word(unsigned word) {
    return (((uint64_t)1 << WORD_BITS) - 1) << word * WORD_BITS;
}

// Removes the lowest word that has any of `bits`, and returns its number.
static inline unsigned take_word(uint64_t *bits) {
    unsigned word = (unsigned)__builtin_ctzll(*bits) / WORD_BITS;
    *bits &= ~bits_of_word(word);
    return word;
}

// The loads, or the stores, that start in each word of a line.
struct word_counts {
    struct word_count {
        uint32_t accesses;
        uint32_t tally; // of the latest
    } words[LINE_WORDS];
};

// Kept for each slot of a core's `first`, while a line stays there.
struct line_note {
    uint64_t *shadow_age; // the line's age in the fully associative cache, which a hit renews too
    uint64_t used[2];     // by loads and by stores: a bit for each byte, or each 64th of the line
    uint64_t accesses[2];
    uint32_t filler;            // the data row whose miss fetched the line, plus one
    struct word_counts *counts; // of loads and of stores; NULL until the thread has company
    uint64_t address;           // virtual
};

struct last_addresses {
    uint64_t by_origin[ORIGIN_FETCH + 1];
};

struct why {
    VECTOR(struct last_addresses) last; // by a site's own tally
    int64_t stride;                     // of the access in progress
    unsigned use_shift;                 // from bytes to bits of `used`
    uint32_t sets[CACHE_LEVELS];
    struct data_rows *rows;
    struct object_table *objects;
    struct span_log *spans;
};

struct why_core {
    struct line_note *notes;
    struct word_counts *counts; // that the notes point to
    struct classifier *classifiers[CACHE_LEVELS];
};

struct why_process {
    struct classifier *l3;
    struct object_map *objects;
    struct sharing *sharing;
    struct ranges huge_pages; // that the program asked for
};

void why_start(struct sim *sim);
void why_finish(struct sim *sim);
void why_process_start(struct sim *sim, struct process *process, const struct process *parent);
void why_process_end(struct sim *sim, struct process *process);
// The core is among its process's for both.
void why_core_start(struct core *core);
void why_core_end(struct core *core);
// For objects, mappings and exec.
void why_event(struct core *core, const struct stream_event *event);
// Before the core enters or leaves the region.
void why_cross_region(struct core *core);

static inline void why_reach_tally(struct why *why, uint32_t site_tally) {
    vector_reach(&why->last, site_tally);
}

static inline void why_begin(struct why *why, uint64_t address, enum origin origin,
                             uint32_t site_tally) {
    uint64_t *last = &why->last.items[site_tally].by_origin[origin];
    why->stride = *last ? (int64_t)(address - *last) : 0;
    *last = address;
}

static inline void note_use(const struct sim *sim, struct line_note *note, uint64_t address,
                            uint32_t size, bool store, uint32_t tally) {
    uint64_t offset = address & (((uint64_t)1 << sim->layout.first_shift[SIDE_DATA]) - 1);
    uint64_t first = offset >> sim->why->use_shift,
             last = (offset + size - 1) >> sim->why->use_shift;
    note->used[store] |= ((uint64_t)2 << last) - ((uint64_t)1 << first);
    note->accesses[store]++;
    if (note->counts) {
        struct word_count *word = &note->counts[store].words[first / WORD_BITS];
        *word = (struct word_count){word->accesses + 1, tally};
    }
}

static inline void why_hinted(const struct core *core, uint32_t slot, uint64_t address,
                              uint32_t size, enum origin origin, uint32_t site_tally,
                              uint64_t now) {
    struct line_note *note = &core->why->notes[slot];
    *note->shadow_age = now;
    if (origin == ORIGIN_FETCH)
        return;
    core->sim->why->last.items[site_tally].by_origin[origin] = address;
    note_use(core->sim, note, address, size, origin == ORIGIN_WRITE, site_tally);
}

// Turns the lookup's tally into that of its site and object.
void why_find_object(struct lookup *lookup);
// `slot` is within the cache, or NO_SLOT if the level does not hold the line.
void why_removing(struct core *core, enum cache_level level, uint64_t line, uint32_t slot,
                  enum removal reason);

// For a plain machine: after a lookup has left its line in `slot` of the core's `first`. `miss` is
// NULL after a hit.
void why_visited(struct lookup *lookup, size_t slot, uint64_t address, uint32_t size,
                 struct passed *miss);

// The rest are for any other machine.
void why_demand(struct lookup *lookup, enum cache_level level, uint64_t line, bool missed,
                bool allocates);
// From here on, `slot` counts from the cache's first. The next two are for l1d.
void why_replaced(struct lookup *lookup, uint32_t slot, bool on_demand);
void why_used(struct lookup *lookup, uint32_t slot, uint64_t address, uint32_t size);
// False if hits on the line must stay slow.
bool why_prepare_hint(struct core *core, enum side side, uint32_t slot);
