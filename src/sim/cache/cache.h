// One set-associative array of lines, or of pages for a TLB. It knows nothing of other levels.
//
// A hit changes one word: the slot's age, which is the time of its last use. Every policy works out
// its victim from the ages, so the code for a hit is the same for all of them.
#pragma once

#include "base/vector.h"
#include "sim/machine/machine.h"

#define NO_LINE UINT64_MAX
#define NO_SLOT UINT32_MAX
#define NEVER_OLDEST ((uint64_t)1 << 55) // the age of a slot that only pads its set

enum line_flag {
    LINE_VALID = 1,
    LINE_DIRTY = 2,
    LINE_OWNED = 4,      // a store to it needs nothing but a new age
    LINE_PREFETCHED = 8, // and not yet asked for
};

enum {
    // Up to here, comparing every tag of a set is faster than a hash table.
    CACHE_MAX_SCANNED_WAYS = 128
};

// Searches in one set. `count` is 4 or a multiple of 8.
struct set_search {
    uint32_t (*find)(const uint64_t *tags, uint32_t count, uint64_t line); // or NO_SLOT
    uint32_t (*oldest)(const uint64_t *ages, uint32_t count);
};

// Arrays with an item for each slot. A set's slots are adjacent.
struct slots {
    uint64_t *tags; // line numbers
    uint64_t *ages;
    uint8_t *flags;
    uint64_t *keys; // optional: for the owner to fill, and NO_LINE whenever the line changes
};

struct set_state {
    uint32_t filled, first_gap; // no way before `first_gap` is empty
    uint32_t cursor;            // this and `epoch` are the policy's
    uint64_t epoch;
};

struct cache_shape {
    uint32_t sets, ways;
    enum policy policy;
    uint64_t seed;
};

struct cache {
    struct slots slots;
    uint32_t sets, ways;
    uint32_t stride; // the ways and their padding
    bool owns_slots;
    const struct set_search *search;
    struct set_state *set_states;
    struct wide_index *wide; // for sets that are too wide to scan

    const struct policy_rules *policy;
    uint64_t *policy_words; // one for each slot, if the policy asks
    uint64_t random_state;
};

struct line_list {
    VECTOR(uint64_t) lines;
};

// What a fill replaced. The flags are 0 if the way was empty.
struct victim {
    uint64_t line;
    uint8_t flags;
};

size_t cache_slot_count(const struct cache_shape *shape);
// `slots` is zeroed room that outlives the cache, or NULL for the cache to find its own.
void cache_init(struct cache *cache, const struct cache_shape *shape,
                const struct set_search *search, const struct slots *slots);
void cache_free(struct cache *cache);

static inline uint32_t set_of_line(uint64_t line, uint32_t sets) {
    return (uint32_t)(sets & (sets - 1) ? line % sets : line & (sets - 1));
}

uint32_t cache_find(const struct cache *cache, uint64_t line);
// Times must only ever rise.
void cache_touch(struct cache *cache, uint32_t slot, uint64_t now);
// The line must be absent.
uint32_t cache_fill(struct cache *cache, uint64_t line, uint64_t now, struct victim *victim);
void cache_remove(struct cache *cache, uint32_t slot);
// Whether writing a slot's age is all that cache_touch does.
bool cache_touch_is_plain(const struct cache *cache);

// For policies: the way of a full set whose item in `times` is least.
uint32_t cache_oldest(struct cache *cache, uint32_t set, const uint64_t *times);
